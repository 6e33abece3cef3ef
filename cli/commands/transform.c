#include "base/text.h"
#include "cli/report.h"
#include "render/estimate.h"
#include "render/export/export.h"

#include <unistd.h>

static const struct exporter *find_exporter(const text_array *operands, struct error *err) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; exporters[i]; i++) {
        if (operands->count && g_str_equal(operands->items[0], exporters[i]->name))
            return exporters[i];
        g_string_append_printf(known, "%s%s", i ? ", " : "", exporters[i]->name);
    }
    error_format(err, "transform needs a format first, one of %s", known->str);
    return NULL;
}

static int run(void *settings, const text_array *operands, struct error *err) {
    const struct exporter *exporter = find_exporter(operands, err);
    if (!exporter)
        return STATUS_ERROR;
    struct report report;
    struct report_plan plan = {
        .first_input = 1, .kind = exporter->name, .extension = exporter->extension};
    bool ok = report_begin(&report, settings, operands, &plan, err);
    if (ok && exporter->binary && isatty(fileno(report.output.file)))
        ok = error_set(err, "%s is a binary format; send it to a file or a pipe, not a terminal",
                       exporter->name);
    if (ok)
        exporter->write(&report.analysis, report.output.file);
    g_autofree char *estimate = ok ? estimate_remark(&report.analysis.profile) : NULL;
    if (estimate) /* some formats have no place to say it */
        text_print_line(stderr, "tracekit: note: the figures are %s", estimate);
    return report_finish(&report, ok, err);
}

const struct command transform_command = {
    .name = "transform",
    .operands = "FORMAT [CAPTURE...]",
    .summary = "Write a selection in another tool's format",
    .description = "Writes the selected stacks as FORMAT: json, folded, pprof, speedscope, csv or\n"
                   "gprof2dot. The file goes beside the capture, as tracekit-FORMAT-NAME. A pprof\n"
                   "file has every metric, with the selected one as its default.",
    .examples = "tracekit transform json out.bin --leaks -o -\n"
                "tracekit transform pprof out.bin -o heap.pb.gz\n"
                "tracekit transform folded out.bin --metric allocated",
    .options = (const struct option_group *const[]){&output_options, &selection_options,
                                                    &store_options, NULL},
    .settings_size = sizeof(struct report_settings),
    .run = run,
};
