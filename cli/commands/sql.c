#include "cli/report.h"
#include "render/text/query.h"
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

static bool answer(struct report *report, const char *query, enum query_format format,
                   struct error *err) {
    struct stored_process *process = stored_of(report->analysis.profile.processes.items[0]);
    packed_check(&process->packed);
    return store_check(&process->store, err) &&
           query_print(&process->store, query, format, report->output.file, err);
}

static int run(void *data, const text_array *operands, struct error *err) {
    struct settings *settings = data;
    bool json = settings->report.output.json;
    if (operands->count < 1 || operands->count > 2 || (json && settings->csv)) {
        error_format(err, "sql takes a query, one capture, and one of --json and --csv");
        return STATUS_ERROR;
    }
    enum query_format plain = settings->csv ? QUERY_CSV : QUERY_TABLE;
    struct report report;
    struct report_plan plan = {.first_input = 1, .without_selection = true};
    bool ok = report_begin(&report, &settings->report, operands, &plan, err) &&
              answer(&report, operands->items[0], json ? QUERY_JSON : plain, err);
    return report_finish(&report, ok, err);
}

const struct command sql_command = {
    .name = "sql",
    .operands = "QUERY [CAPTURE]",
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
        "  facts         name, value",
    .examples = "tracekit sql 'SELECT file, sum(bytes) FROM leaks GROUP BY 1 ORDER BY 2 DESC'\n"
                "tracekit sql --csv 'SELECT * FROM timeline' out.bin",
    .options = (const struct option_group *const[]){&json_option, &own_options, &output_options,
                                                    &store_options, NULL},
    .settings_size = sizeof(struct settings),
    .run = run,
};
