#include "base/text.h"
#include "cli/report.h"

static bool check_target(const struct inputs *inputs, const char *path, bool force,
                         struct error *err) {
    if (inputs->paths.count > 1)
        return error_set(err, "a store holds one capture; run ingest on each");
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
    if (g_str_equal(path, "-") || (exists && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return error_set(err, "%s: a store must be a regular file", path);
    return inputs_protect(inputs, path, err) &&
           (force || !exists || error_set(err, "%s: already exists; -f replaces it", path));
}

static int run(void *data, const text_array *operands, struct error *err) {
    struct report_settings *settings = data;
    struct report report = {0};
    if (!settings_choose_metric(&settings->analysis, NULL, err) ||
        !inputs_find(&report.inputs, operands, 0, err))
        return STATUS_ERROR;
    g_autofree char *usual = inputs_report_path(&report.inputs, "store", "tkdb", false);
    const char *path = settings->output.path ? settings->output.path : usual;
    bool ok =
        check_target(&report.inputs, path, settings->output.force, err) &&
        output_open(&report.output, "-", false, err) &&
        report_load(&report.analysis, &report.inputs.paths, &settings->analysis.options, err) &&
        store_copy(&report.analysis.profile.processes.items[0]->store, path, settings->output.force,
                   err);
    if (ok)
        text_print_line(stdout, "Wrote %s", path);
    return report_finish(&report, ok, err);
}

const struct command ingest_command = {
    .name = "ingest",
    .operands = "[CAPTURE]",
    .summary = "Make a store to keep or send",
    .description =
        "Writes the capture's SQLite store to a file of its own. Every command reads it in\n"
        "place of the capture, on any machine, with no need for the program's binaries.",
    .examples =
        "tracekit ingest out.bin -o run.tkdb\nzcat out.bin.gz | tracekit ingest - -o run.tkdb",
    .options = (const struct option_use[]){USE_OUTPUT_OPTIONS, USE_STORE_OPTIONS, {0}},
    .settings_size = sizeof(struct report_settings),
    .run = run,
};
