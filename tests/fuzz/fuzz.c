/* libFuzzer's entry. $FUZZ_TARGET names a format, whose decoder gets every input that is detected
 * as that format; or it is "store". One input in a few also goes through the pass and the reports.
 * Inputs pass through the file $FUZZ_FILE. */
#include "render/export/export.h"
#include "render/leaks.h"
#include "render/page/page.h"
#include "render/stats.h"
#include "render/summary.h"
#include "render/text/info.h"
#include "render/text/tree.h"
#include "store/convert.h"
#include "store/query.h"
#include "store/stored.h"
#include "tests/support/analysis.h"

#include "reader/detect.h"

#include <xxhash.h>

enum { WHOLE_RUN_EVERY = 32, MOST_REPORTED_STACKS = 5000 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void write_reports(struct analysis *analysis, FILE *out) {
    struct error err;
    struct page_options page = {.most_bytes = PAGE_USUAL_BYTES,
                                .source_policy = SOURCE_ALL_CONFIDENTIAL};
    if (!page_write(analysis, &page, out, &err))
        abort();
    info_print_text(&analysis->profile, out);
    info_print_json(&analysis->profile, out);
    summary_print(analysis,
                  &(struct summary_options){GROUP_PACKAGE, ORDER_OWN, 10, summary_print_text}, out);
    summary_print(analysis,
                  &(struct summary_options){GROUP_LINE, ORDER_TOTAL, 20, summary_print_markdown},
                  out);
    tree_print(analysis, &(struct tree_options){GROUP_LINE, 10, true, false}, out);
    stats_print_text(analysis, GROUP_LINE, 5, out);
    for (const struct exporter *const *exporter = exporters; *exporter; exporter++)
        (*exporter)->write(analysis, out);
    struct leak_report leaks;
    struct sources sources;
    leak_report_build(&leaks, analysis, NULL, NULL);
    sources_init(&sources, &analysis->profile, SOURCE_ALL_CONFIDENTIAL);
    struct leaks_options options = {
        .gates = &(struct gates){.worst = GATE_PASSED}, .sources = &sources, .stacks = true};
    if (leak_lines_metric(&analysis->profile)) {
        leaks_print_text(&leaks, &options, out);
        leaks_print_markdown(&leaks, &options, out);
    }
    leaks_print_json(&leaks, &options, out);
    sources_free(&sources);
    leak_report_free(&leaks);
}

static void read_views(struct store *store) {
    static const char text[] =
        "SELECT (SELECT max(stack) FROM totals), (SELECT max(depth) FROM site_frames),"
        " (SELECT max(key) FROM site_labels), (SELECT max(end_seconds) FROM processes)";
    struct query query;
    struct error err;
    if (!query_begin(&query, store, text, &err))
        return;
    query.rows.next(&query.rows);
    if (!query_finish(&query, &err) && !*err.message)
        abort();
}

/* As `sql` does: on the store itself if it is plain, and else on a conversion. */
static void convert_and_query(const struct profile *profile) {
    struct store converted, *given = stored_of(profile->processes.items[0])->store;
    struct error err;
    if (store_create_plain(&converted, NULL, &err) && convert_profile(profile, &converted, &err) &&
        store_commit(&converted, &err))
        read_views(given->layout == STORE_PLAIN ? given : &converted);
    store_close(&converted);
}

static void run_whole(const char *path, FILE *out) {
    struct ingest_options options = {.most_snapshots = INGEST_UNSET,
                                     .temporary_threshold = INGEST_UNSET};
    if (!store_detect(path)) /* no binary of this machine is read, and thinning is tried */
        options = (struct ingest_options){16, 1, {.sysroot = "/dev/null"}};
    struct analysis analysis;
    if (run_analysis(&analysis, path, options) &&
        analysis.profile.catalog.stacks.count <= MOST_REPORTED_STACKS) {
        write_reports(&analysis, out);
        convert_and_query(&analysis.profile);
    }
    analysis_close(&analysis);
}

struct checking_sink {
    struct event_sink sink;
    struct event events[SINK_LEAST_ROOM];
};

static void check_events(struct event_sink *sink, size_t site_count) {
    struct event *events = ((struct checking_sink *)sink)->events;
    for (const struct event *event = events; event < sink->next; event++) {
        bool has_site = event->kind == EVENT_ALLOCATE || event->kind == EVENT_MAP ||
                        event->kind == EVENT_TEMPORARY || event->kind == EVENT_SAMPLE ||
                        event->kind == EVENT_TIMED_SAMPLE || event->kind == EVENT_COMMIT ||
                        event->kind == EVENT_REMAP || event->kind == EVENT_CHANGE;
        if (has_site && event->site >= site_count)
            abort();
    }
    sink->next = events;
}

/* False if the input is not in the format. */
static bool decode(const char *path, const char *name, bool prints, FILE *out) {
    struct source_progress progress = {0};
    struct stream stream;
    struct error err;
    const struct format *format =
        stream_open(&stream, path, &progress, &err) ? format_detect(&stream, &err) : NULL;
    bool wanted = format && g_str_has_prefix(format->name, name);
    if (wanted) {
        struct checking_sink sink = {
            .sink = {sink.events, sink.events + G_N_ELEMENTS(sink.events), check_events}};
        struct capture capture;
        capture_init(&capture);
        capture.sink = &sink.sink;
        if (prints ? format->print(&stream, &capture, out, &err)
                   : format_read(format, &stream, &capture, &err))
            check_events(&sink.sink, capture.sites.count);
        capture_free(&capture);
    }
    stream_close(&stream);
    return wanted;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *target = g_getenv("FUZZ_TARGET"), *path = g_getenv("FUZZ_FILE");
    if (!g_file_set_contents_full(path, (const char *)bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                  0600, NULL))
        abort();
    uint64_t lot = XXH3_64bits(bytes, size) % WHOLE_RUN_EVERY;
    FILE *out = fopen("/dev/null", "w");
    if (g_str_equal(target, "store") ? store_detect(path)
                                     : decode(path, target, lot == 1, out) && lot == 0)
        run_whole(path, out);
    fclose(out);
    return 0;
}
