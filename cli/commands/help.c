#include "cli/help.h"

static int run(void *settings, const text_array *operands, struct error *err) {
    (void)settings;
    if (operands->count == 0) {
        help_print_overview(stdout);
        return STATUS_DONE;
    }
    const struct command *command = command_find(operands->items[0], err);
    if (command)
        help_print_command(command, stdout);
    return command ? STATUS_DONE : STATUS_ERROR;
}

const struct command help_command = {
    .name = "help",
    .operands = "[COMMAND]",
    .summary = "List the commands, or explain one",
    .description = "Lists the commands, or gives one's options and examples.",
    .examples = "tracekit help leaks",
    .options = (const struct option_group *const[]){NULL},
    .run = run,
};
