#include "cli/answers.h"
#include "cli/report.h"
#include "render/text/query.h"
#include "store/query.h"
#include "store/stored.h"

struct settings {
    struct report_settings report;
    bool csv;
};

static const struct option_group own_options = {
    "Output",
    (const struct option_spec[]){
        {"csv", 0, OPTION_FLAG, offsetof(struct settings, csv), .help = "Print CSV"},
        {0},
    },
};

static bool print_rows(struct store *store, const char *text, enum query_format format, FILE *out,
                       struct error *err) {
    struct query query;
    if (!query_begin(&query, store, text, err))
        return false;
    query_print(&query.rows, format, out);
    return query_finish(&query, err);
}

static bool fill(void *analysis, struct store *store, struct error *err) {
    return answers_fill(analysis, store, err);
}

static bool answer(struct report *report, const struct cache_options *cache, const char *text,
                   enum query_format format, struct error *err) {
    const struct profile *profile = &report->analysis.profile;
    const struct stored_process *first = stored_of(profile->processes.items[0]);
    if (!first->has_sites) /* the only input is a plain store already */
        return print_rows(first->store, text, format, report->output.file, err);
    struct store store;
    bool ok = cache_obtain_plain(profile, cache, (struct store_filler){fill, &report->analysis},
                                 &store, err) &&
              print_rows(&store, text, format, report->output.file, err);
    store_close(&store);
    return ok;
}

static int run(void *data, const text_array *operands, struct error *err) {
    struct settings *settings = data;
    bool json = settings->report.output.json;
    if (operands->count < 1 || (json && settings->csv)) {
        error_format(err, "sql takes a query, and at most one of --json and --csv");
        return STATUS_ERROR;
    }
    enum query_format plain = settings->csv ? QUERY_CSV : QUERY_TABLE;
    struct cache_options *cache = &settings->report.analysis.cache;
    cache->for_query = !settings->report.analysis.workers; /* which may join a store */
    struct report report;
    struct report_plan plan = {.first_input = 1, .without_selection = true};
    bool ok = report_begin(&report, &settings->report, operands, &plan, err) &&
              answer(&report, cache, operands->items[0], json ? QUERY_JSON : plain, err);
    return report_finish(&report, ok, err);
}

const struct command sql_command = {
    .name = "sql",
    .operands = "QUERY [CAPTURE...]",
    .summary = "Query a capture's store",
    .description =
        "Runs one read-only SQLite statement on the store. Its views:\n\n"
        "  peak, leaks   site, function, file, line, kind, thread, thread_name,\n"
        "                allocator, bytes, count, stack\n"
        "  totals        the same for stored metrics, with metric, unit and value\n"
        "  sites         site, function, file, line, kind, thread, thread_name, allocator\n"
        "  site_frames   site, depth, function, file, line, module, kind, inlined\n"
        "  site_labels   site, key, value, unit\n"
        "  timeline      epoch, seconds, heap_bytes, peak_bytes, rss_bytes\n"
        "  lifetimes     site, born, died, count, bytes\n"
        "  changes       metric, epoch, site, value, count\n"
        "  rises         epoch, site, bytes, count\n"
        "  sizes         bytes, count\n"
        "  facts         name, value\n"
        "  censuses      census, process, seconds, pause_seconds, at_exit, bytes, count,\n"
        "                lost_bytes\n"
        "  holders       census, site, path, type, bytes, count, lost, cycles, function,\n"
        "                file, line, stack\n"
        "  findings      rank, growth_bytes, bytes, function, file, line, holder,\n"
        "                kept_function, kept_file, kept_line\n"
        "  verdicts      function, file, line, verdict, growth_bytes\n\n"
        "Each capture is a process. These views say whose a row is:\n\n"
        "  processes         process, pid, capture, command, ending, start_seconds,\n"
        "                    end_seconds, peak_bytes, leaked_bytes\n"
        "  process_sites     process, site\n"
        "  process_epochs    process, epoch\n"
        "  process_sizes     process, bytes, count\n"
        "  process_facts     process, name, value\n"
        "  process_verdicts  process, function, file, line, bytes, growth_bytes",
    .examples = "tracekit sql 'SELECT file, sum(bytes) FROM leaks GROUP BY 1 ORDER BY 2 DESC'\n"
                "tracekit sql --csv 'SELECT * FROM timeline' out.bin",
    .options = (const struct option_group *const[]){&json_option, &own_options, &output_options,
                                                    &store_options, NULL},
    .settings_size = sizeof(struct settings),
    .run = run,
};
