#include "cli/help.h"

#include "base/text.h"

enum { HELP_COLUMN = 28, HELP_WIDTH = 80 };

void help_print_overview(FILE *out) {
    fputs("tracekit records a Python or native program, or reads a profiler's capture. It\n"
          "shows what is leaking and what holds it, what made the peak, whether a fix\n"
          "worked and whether a build may pass. To begin:\n\n"
          "  tracekit record -- python app.py && tracekit leaks\n\n"
          "Usage: tracekit COMMAND [CAPTURE...] [OPTION...]\n\nCommands:\n",
          out);
    for (size_t i = 0; commands[i]; i++)
        fprintf(out, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nWith no capture named, ./out.bin is read, or else the only capture in the\n"
          "folder. `tracekit help COMMAND` gives its options and examples;\n"
          "`tracekit --version`, the version.\n",
          out);
}

static void print_option(const struct option_spec *spec, FILE *out) {
    int column = spec->letter ? fprintf(out, "  -%c, ", spec->letter) : fprintf(out, "      ");
    column += fprintf(out, "--%s%s%s", spec->name, spec->argument ? " " : "",
                      spec->argument ? spec->argument : "");
    g_auto(GStrv) lines = text_wrap(spec->help, HELP_WIDTH - HELP_COLUMN);
    if (column >= HELP_COLUMN - 1)
        column = fprintf(out, "\n") - 1;
    for (char **line = lines; *line; line++, column = 0)
        fprintf(out, "%*s%s\n", HELP_COLUMN - column, "", *line);
}

void help_print_command(const struct command *command, FILE *out) {
    fprintf(out, "Usage: tracekit %s %s\n\n%s\n\nExamples:\n", command->name, command->operands,
            command->description);
    g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);
    for (char **example = examples; *example; example++)
        fprintf(out, "  %s\n", *example);
    const char *title = "";
    for (const struct option_group *const *group = command->options; *group; group++) {
        if (!g_str_equal(title, (*group)->title))
            fprintf(out, "\n%s:\n", (*group)->title);
        title = (*group)->title;
        for (const struct option_spec *spec = (*group)->specs; spec->name; spec++)
            print_option(spec, out);
    }
}
