#include "cli/answers.h"
#include "cli/report.h"

#include <unistd.h>

static bool write_store(struct report *report, struct error *err) {
    const struct output *output = &report->output;
    if (!output_is_file(output))
        return error_set(err, "%s: a store must be a regular file", output->path);
    struct store store;
    bool ok = store_create_plain_in(&store, &output->scratch, err) &&
              answers_fill(&report->analysis, &store, err) && store_commit(&store, err) &&
              (fsync(output->scratch.fd) == 0 || error_errno(err, output->path, "cannot write"));
    store_close(&store);
    return ok;
}

static int run(void *settings, const text_array *operands, struct error *err) {
    struct report report;
    struct report_plan plan = {.without_selection = true, .kind = "store", .extension = "tkdb"};
    bool ok = report_begin(&report, settings, operands, &plan, err) && write_store(&report, err);
    return report_finish(&report, ok, err);
}

const struct command ingest_command = {
    .name = "ingest",
    .operands = "[CAPTURE...]",
    .summary = "Make a store to keep or send",
    .description =
        "Writes an SQLite store of the captures, each a process, to a file of its own. Every\n"
        "report reads it in place of them, on any machine, with no need for the program's\n"
        "binaries. The sqlite3 shell can query it.",
    .examples = "tracekit ingest out.bin -o run.tkdb\n"
                "tracekit ingest --workers out.bin -o run.tkdb   # with forked workers\n"
                "zcat out.bin.gz | tracekit ingest - -o run.tkdb",
    .options = (const struct option_group *const[]){&output_options, &store_options, NULL},
    .settings_size = sizeof(struct report_settings),
    .run = run,
};
