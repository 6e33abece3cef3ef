#include "aggregate/ingest.h"

#include "aggregate/hybrid.h"
#include "aggregate/pass/pipeline.h"
#include "aggregate/pass/tally.h"
#include "base/quantity.h"
#include "base/setting.h"
#include "base/text.h"
#include "model/sampled.h"
#include "reader/detect.h"
#include "reader/symbols/locate.h"
#include "store/censuses.h"
#include "store/rows.h"

#include <inttypes.h>

struct ingest_options ingest_with_defaults(const struct ingest_options *options) {
    struct ingest_options full = *options;
    if (full.most_snapshots == INGEST_UNSET)
        full.most_snapshots = INGEST_DEFAULT_SNAPSHOTS;
    if (full.temporary_threshold == INGEST_UNSET)
        full.temporary_threshold = INGEST_DEFAULT_THRESHOLD;
    return full;
}

static void describe_folder(GString *text, enum setting setting, const char *folder) {
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autofree char *printable = text_printable(absolute);
    g_string_append_printf(text, "%s %s ", setting_name(setting), printable);
}

/* Stores keep this text and are compared by it, so its form and order must not change. */
char *ingest_describe_symbols(const struct symbol_options *options) {
    GString *text = g_string_new(NULL);
    if (options->debuginfod)
        g_string_append_printf(text, "%s ", setting_name(SETTING_DEBUGINFOD));
    if (options->sysroot)
        describe_folder(text, SETTING_SYSROOT, options->sysroot);
    for (size_t i = 0; i < options->debug_dirs.count; i++)
        describe_folder(text, SETTING_DEBUG_DIR, options->debug_dirs.items[i]);
    return g_strchomp(g_string_free(text, FALSE));
}

bool ingest_recognise(const char *path, struct error *err) {
    struct source_progress progress = {0};
    struct stream stream;
    bool known = stream_open(&stream, path, &progress, err) && format_detect(&stream, err);
    stream_close(&stream);
    return known;
}

static bool run_pass(const struct format *format, struct stream *stream, struct capture *capture,
                     struct tally *tally, struct store *store, struct error *err) {
    struct source_progress *progress = stream->progress;
    const char *path = stream->path;
    memory_expect_growth(true);
    struct pipeline *pipeline = pipeline_start(format, stream, capture);
    for (struct batch batch; pipeline_next(pipeline, &batch);) {
        if (store->sql.failed || tally_overflow(tally)) {
            progress->cancelled = true;
            continue;
        }
        tally_add_scopes(tally, batch.scopes);
        tally_events(tally, batch.events, batch.count, batch.site_count);
    }
    memory_expect_growth(false);
    return pipeline_finish(pipeline, err) && sql_check(&store->sql, err) &&
           (!tally_overflow(tally) || error_set(err, "%s: %s", path, tally_overflow(tally)));
}

static void name_native_frames(struct capture *capture, const char *path,
                               const struct symbol_options *options, int64_t duration_ns) {
    g_autofree char *folder = g_path_get_dirname(path);
    int64_t start_ns = facts_int(&capture->facts, FACT_START_NS);
    struct naming_context context = {.options = options, .capture_folder = folder};
    if (start_ns)
        context.ended_ns = start_ns + duration_ns + NS_PER_MS;
    else if (facts_int(&capture->facts, FACT_UNDATED_DUMP))
        context.ended_ns = locate_modified_ns(path);
    struct symbolized native;
    symbolize(&native, capture, &context);
    hybrid_merge(capture, &native);
    symbolized_free(&native);
}

static void add_facts(fact_list *facts, const struct capture *capture, const struct stream *stream,
                      const struct ingest_options *options) {
    for (size_t i = 0; i < capture->facts.count; i++)
        facts_add(facts, capture->facts.items[i].name, "%s", capture->facts.items[i].value);
    facts_add(facts, FACT_CAPTURE_NAME, "%s", text_basename(stream->path));
    facts_add(facts, FACT_CAPTURE_HASH, "%016" PRIx64, source_file_hash(stream->source));
    facts_add_int(facts, FACT_MAX_SNAPSHOTS, options->most_snapshots);
    facts_add_int(facts, FACT_TEMPORARY_THRESHOLD, options->temporary_threshold);
    g_autofree char *symbols = ingest_describe_symbols(&options->symbols);
    if (*symbols)
        facts_add(facts, FACT_SYMBOL_OPTIONS, "%s", symbols);
}

static void write_metrics(struct store *store, const struct capture *capture) {
    const struct names *names = &capture->catalog.names;
    if (capture->traces_heap) {
        rows_write_metric(store, METRIC_ID_PEAK, METRIC_PEAK, "bytes", TIMELINE_HEAP);
        rows_write_metric(store, METRIC_ID_LEAKS, METRIC_LEAKS, "bytes", TIMELINE_HEAP);
    }
    if (capture->traces_heap && !capture->states_heap) {
        rows_write_metric(store, METRIC_ID_ALLOCATED, METRIC_ALLOCATED, "bytes", TIMELINE_NONE);
        /* Whether a block was freed at once cannot be told from a sample. */
        if (!facts_int(&capture->facts, FACT_SAMPLE_BYTES))
            rows_write_metric(store, METRIC_ID_TEMPORARY, METRIC_TEMPORARY, "bytes", TIMELINE_NONE);
    }
    for (size_t i = 0; i < capture->metrics.count; i++) {
        const struct capture_metric *metric = &capture->metrics.items[i];
        rows_write_metric(store, METRIC_ID_FIRST_SAMPLED + (int64_t)i,
                          names_text(names, metric->name), names_text(names, metric->unit),
                          metric->timed ? TIMELINE_SAMPLES : TIMELINE_NONE);
    }
}

static void write_censuses(struct store *store, const struct capture *capture) {
    if (capture->censuses.count)
        facts_add_int(&store->facts, FACT_CENSUSES, (int64_t)capture->censuses.count);
    for (uint32_t id = 0; id < capture->censuses.count; id++)
        censuses_write(store, id, 0, &capture->censuses.items[id]);
    for (size_t i = 0; i < capture->held.count; i++) {
        const struct capture_held *held = &capture->held.items[i];
        struct census_row row = {.flags = held->flags,
                                 .site = held->site,
                                 .stack = capture->sites.items[held->allocating_site].stack,
                                 .type = held->type,
                                 .amount = held->amount};
        censuses_write_row(store, held->census, &row, &capture->catalog.names);
    }
}

void ingest_write_tables(struct store *store, const struct capture *capture) {
    struct sql *sql = &store->sql;
    const struct catalog *catalog = &capture->catalog;
    rows_write_frames(sql, catalog, catalog->frames.count);
    rows_write_stacks(sql, &catalog->stacks);
    for (uint32_t id = 0; id < capture->thread_ids.count; id++)
        rows_write_thread(store, id, capture->thread_ids.items[id],
                          names_text(&catalog->names, capture->thread_names.items[id]));
    rows_write_labels(sql, &catalog->names, capture->labels.items, capture->labels.count);
    rows_write_contexts(sql, capture->contexts.items, capture->contexts.count);
    rows_write_sites(sql, capture->sites.items, capture->sites.count, sizeof *capture->sites.items);
    write_metrics(store, capture);
    write_censuses(store, capture);
}

static bool ingest_stream(const struct format *format, struct stream *stream,
                          const struct ingest_options *options, struct ingest_progress *progress,
                          struct store *store, struct error *err) {
    struct capture capture;
    capture_init(&capture);
    struct tally_options shape = {options->most_snapshots, options->temporary_threshold,
                                  format->rules};
    struct tally *tally = tally_new(&shape, store);
    bool ok = run_pass(format, stream, &capture, tally, store, err);
    const struct source *failed = source_failure(stream->source);
    if (ok && failed && !failed->below) /* the disk's fault, which may pass, and not the file's */
        ok = error_set(err, "%s: %s", stream->path, failed->failure.message);
    if (ok)
        tally_finish(tally, &capture);
    tally_free(tally);
    if (ok && capture.native.stacks.count > 1) {
        progress->stage = INGEST_NAMING;
        name_native_frames(&capture, stream->path, &options->symbols,
                           facts_int(&store->facts, FACT_DURATION_NS));
    }
    if (ok) {
        progress->stage = INGEST_WRITING;
        add_facts(&store->facts, &capture, stream, options);
        ingest_write_tables(store, &capture);
    }
    capture_free(&capture);
    return ok && sql_check(&store->sql, err);
}

bool ingest_capture(const char *path, const struct ingest_options *options,
                    struct ingest_progress *progress, struct store *store, struct error *err) {
    struct ingest_options full = ingest_with_defaults(options);
    struct stream stream;
    progress->file.read_bytes = 0;
    progress->file.cancelled = false;
    progress->stage = INGEST_READING;
    if (!stream_open(&stream, path, &progress->file, err))
        return false;
    const struct format *format = format_detect(&stream, err);
    bool ok = format && ingest_stream(format, &stream, &full, progress, store, err);
    stream_close(&stream);
    return ok;
}
