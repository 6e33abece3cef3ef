#include "cli/help.h"

#include "cli/completion.h"
#include "cli/manual.h"

enum format { AS_MAN, AS_BASH, AS_ZSH };

static const struct option_group own_options = {
    "Output",
    (const struct option_spec[]){
        {"as", 0, OPTION_CHOICE, 0, "FORMAT",
         .help = "Print the manual page (man), or a completion script (bash, zsh)",
         .choices =
             (const char *const[]){[AS_MAN] = "man", [AS_BASH] = "bash", [AS_ZSH] = "zsh", NULL}},
        {0},
    },
};

static int run(void *settings, const text_array *operands, struct error *err) {
    static void (*const printers[])(FILE *) = {[AS_MAN] = manual_print,
                                               [AS_BASH] = completion_print_bash,
                                               [AS_ZSH] = completion_print_zsh};
    int64_t format = *(int64_t *)settings;
    if (format != OPTION_UNSET) {
        printers[format](stdout);
        return STATUS_DONE;
    }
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
    .examples = "tracekit help leaks\n"
                "source <(tracekit help --as bash)",
    .options = (const struct option_group *const[]){&own_options, NULL},
    .settings_size = sizeof(int64_t),
    .run = run,
};
