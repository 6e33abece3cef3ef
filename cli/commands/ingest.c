#include "cli/report.h"
#include "store/stored.h"

static int run(void *settings, const text_array *operands, struct error *err) {
    if (operands->count > 1) {
        error_format(err, "a store holds one capture; run ingest on each");
        return STATUS_ERROR;
    }
    struct report report;
    struct report_plan plan = {.without_selection = true, .kind = "store", .extension = "tkdb"};
    bool ok = report_begin(&report, settings, operands, &plan, err) &&
              (output_is_file(&report.output) ||
               error_set(err, "%s: a store must be a regular file", report.output.path)) &&
              store_copy(&stored_of(report.analysis.profile.processes.items[0])->store,
                         &report.output.scratch, err);
    return report_finish(&report, ok, err);
}

const struct command ingest_command = {
    .name = "ingest",
    .operands = "[CAPTURE]",
    .summary = "Make a store to keep or send",
    .description =
        "Writes the capture's SQLite store to a file of its own. Every report reads it in\n"
        "place of the capture, on any machine, with no need for the program's binaries.",
    .examples =
        "tracekit ingest out.bin -o run.tkdb\nzcat out.bin.gz | tracekit ingest - -o run.tkdb",
    .options = (const struct option_group *const[]){&output_options, &store_options, NULL},
    .settings_size = sizeof(struct report_settings),
    .run = run,
};
