#include "aggregate/ingest.h"

#include "aggregate/pass/pipeline.h"
#include "aggregate/pass/tally.h"
#include "aggregate/store/rows.h"
#include "base/text.h"

#include <inttypes.h>

struct ingest_options ingest_with_defaults(const struct ingest_options *options) {
    struct ingest_options full = *options;
    if (full.most_snapshots == INGEST_UNSET)
        full.most_snapshots = INGEST_DEFAULT_SNAPSHOTS;
    if (full.temporary_threshold == INGEST_UNSET)
        full.temporary_threshold = INGEST_DEFAULT_THRESHOLD;
    return full;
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
    struct pipeline *pipeline = pipeline_start(format, stream, capture);
    for (struct batch batch; pipeline_next(pipeline, &batch);) {
        if (store->sql.failed || tally_overflow(tally))
            progress->cancelled = true;
        else
            tally_events(tally, batch.events, batch.count, batch.site_count);
    }
    return pipeline_finish(pipeline, err) && sql_check(&store->sql, err) &&
           (!tally_overflow(tally) || error_set(err, "%s: %s", path, tally_overflow(tally)));
}

static void add_facts(fact_list *facts, const struct capture *capture, const struct stream *stream,
                      const struct ingest_options *options) {
    for (size_t i = 0; i < capture->facts.count; i++)
        facts_add(facts, capture->facts.items[i].name, "%s", capture->facts.items[i].value);
    facts_add(facts, FACT_CAPTURE_NAME, "%s", text_basename(stream->path));
    facts_add(facts, FACT_CAPTURE_HASH, "%016" PRIx64, source_file_hash(stream->source));
    facts_add_int(facts, FACT_MAX_SNAPSHOTS, options->most_snapshots);
    facts_add_int(facts, FACT_TEMPORARY_THRESHOLD, options->temporary_threshold);
}

static bool ingest_stream(const struct format *format, struct stream *stream,
                          const struct ingest_options *options, struct ingest_progress *progress,
                          struct store *store, struct error *err) {
    struct capture capture;
    capture_init(&capture);
    struct tally *tally =
        tally_new(&(struct tally_options){options->most_snapshots, options->temporary_threshold,
                                          format->rules},
                  store);
    bool ok = run_pass(format, stream, &capture, tally, store, err);
    if (ok) {
        progress->stage = INGEST_WRITING;
        add_facts(&store->facts, &capture, stream, options);
        tally_finish(tally, &capture);
    }
    tally_free(tally);
    if (ok)
        rows_write_capture(&store->sql, &capture);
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
