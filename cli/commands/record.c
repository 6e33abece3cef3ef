#include "base/memory.h"
#include "cli/command.h"
#include "cli/recording.h"
#include "tracer/collector/launch.h"
#include "tracer/collector/program.h"

static int run(void *untyped, const text_array *operands, struct error *err) {
    struct record_settings *settings = untyped;
    if (operands->count == 0) {
        error_format(err, "record needs a program to run: tracekit record -- ./app ARGUMENT...");
        return STATUS_ERROR;
    }
    if (!recording_check(settings, err))
        return STATUS_ERROR;
    g_autofree char *program = program_find(operands->items[0], err);
    if (!program)
        return PROGRAM_NOT_FOUND;
    g_autofree char *library = program_find_library(err);
    g_autofree char **arguments = memory_new(char *, operands->count + 1);
    memcpy(arguments, operands->items, operands->count * sizeof *arguments);
    struct launch launch = {.path = program, .library = library, .arguments = arguments};
    struct collector collector;
    if (!library || !program_accepts(program, library, err) ||
        !recording_open(settings, &collector, err))
        return STATUS_ERROR;

    launch.control = collector.control;
    launch.control_id = collector.control_id;
    int failure = launch_start(&launch, err);
    if (!failure)
        collector_run(&collector);
    writer_close(&collector.first);
    if (failure)
        return failure;
    recording_report(settings, &collector, program);
    return launch_mirror(collector_await_program(&collector));
}

const struct command record_command = {
    .name = "record",
    .operands = "[OPTION...] -- PROGRAM [ARGUMENT...]",
    .summary = "Record a Python or native program's heap or CPU time",
    .description = "Runs Python 3.10 to 3.14, or any dynamically linked program, and records each\n"
                   "allocation with its stack, or with --cpu where its CPU time goes. Its output,\n"
                   "signals and exit status pass through. Build C with -g to get files and lines.",
    .examples = "tracekit record -- python app.py && tracekit leaks\n"
                "tracekit record -- ./app --port 8080 && tracekit leaks\n"
                "tracekit record --sample 512KiB -- ./server\n"
                "tracekit record --cpu -o cpu.bin -- ./app && tracekit flamegraph cpu.bin\n"
                "tracekit record --follow-fork -- make && tracekit summary --workers out.bin",
    .options = (const struct option_group *const[]){&record_options, NULL},
    .settings_size = sizeof(struct record_settings),
    .runs_program = true,
    .run = run,
};
