#include "cli/manual.h"

#include "base/version.h"
#include "cli/command.h"
#include "cli/settings.h"

/* These are described once, and named in each command that has them. */
static const struct option_group *const common[] = {&selection_options, &store_options};

static void put_text(const char *text, FILE *out) {
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == '\n') && (*at == '.' || *at == '\''))
            fputs("\\&", out);
        if (*at == '-' || *at == '\\')
            fputs(*at == '-' ? "\\-" : "\\e", out);
        else
            fputc(*at, out);
    }
}

static void put_line(const char *request, const char *text, FILE *out) {
    fputs(request, out);
    put_text(text, out);
    fputc('\n', out);
}

static void put_options(const struct option_group *group, FILE *out) {
    for (const struct option_spec *spec = group->specs; spec->name; spec++) {
        fputs(".TP\n", out);
        if (spec->letter)
            fprintf(out, "\\fB\\-%c\\fR, ", spec->letter);
        fputs("\\fB\\-\\-", out);
        put_text(spec->name, out);
        fprintf(out, spec->argument ? "\\fR \\fI%s\\fR\n" : "\\fR%s\n",
                spec->argument ? spec->argument : "");
        put_line("", spec->help, out);
    }
}

static void put_command(const struct command *command, FILE *out) {
    fprintf(out, ".SS %s ", command->name);
    put_line("", command->operands, out);
    put_line("", command->description, out);
    put_line(".PP\n.EX\n", command->examples, out);
    fputs(".EE\n", out);
    g_autoptr(GString) others = g_string_new(NULL);
    for (const struct option_group *const *group = command->options; *group; group++) {
        if (*group == common[0] || *group == common[1])
            g_string_append_printf(others, "%s%s", others->len ? " and " : "", (*group)->title);
        else
            put_options(*group, out);
    }
    if (others->len)
        fprintf(out, ".PP\nIt also takes the options under %s.\n", others->str);
}

void manual_print(FILE *out) {
    fputs(
        ".TH TRACEKIT 1 \"\" \"tracekit " TRACEKIT_VERSION "\"\n"
        ".SH NAME\n"
        "tracekit \\- find what leaks, what holds it, and what made the peak\n"
        ".SH SYNOPSIS\n"
        "\\fBtracekit record\\fR [\\fIOPTION\\fR...] \\-\\- \\fIPROGRAM\\fR [\\fIARGUMENT\\fR...]\n"
        ".br\n"
        "\\fBtracekit attach\\fR [\\fIOPTION\\fR...] \\fIPID\\fR\n"
        ".br\n"
        "\\fBtracekit\\fR \\fICOMMAND\\fR [\\fICAPTURE\\fR...] [\\fIOPTION\\fR...]\n"
        ".SH DESCRIPTION\n"
        "tracekit records a Python or native program, and shows what is leaking and what\n"
        "holds it, what made the peak, whether a fix worked and whether a build may pass.\n"
        "It reads memray, heaptrack, pprof, jemalloc, massif, Node, vmprof, perf script and\n"
        "folded stacks, its own captures and its own stores, and knows them by their content.\n"
        ".PP\n"
        "Several captures are merged, each a process, and \\- is standard input.\n"
        "Heap dumps of one process, in any order, are one run with a timeline.\n"
        "With none named, ./out.bin is read, or else the only capture in the folder.\n"
        ".SH COMMANDS\n",
        out);
    for (size_t i = 0; commands[i]; i++)
        put_command(commands[i], out);
    fputs(".SH COMMON OPTIONS\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(common); i++) {
        put_line(".SS ", common[i]->title, out);
        put_options(common[i], out);
    }
    fputs(
        ".SH ENVIRONMENT\n"
        ".TP\n.B NO_COLOR\nTurns colour off.\n"
        ".TP\n.B EDITOR\nWhat the terminal UI opens source files with.\n"
        ".TP\n.B PYTEST_CURRENT_TEST\nIn a recorded program, gives the label test.\n"
        ".TP\n.B DEBUGINFOD_URLS\nUsed only with \\-\\-debuginfod.\n"
        ".SH FILES\n"
        ".TP\n.I .tracekit\\-cache/CAPTURE.tkdb\n"
        "The store that is left beside a capture and reused. It is safe to delete.\n"
        ".SH EXIT STATUS\n"
        ".TP\n.B 0\nDone, also for the capture of a killed process.\n"
        ".TP\n.B 1\nA \\-\\-fail\\-on gate failed.\n"
        ".TP\n.B 2\nWrong usage, or nothing could be read or written.\n"
        ".TP\n.B 3\nThe report is of the good part of a damaged file, or a gate could not judge.\n"
        ".PP\n\\fBrecord\\fR exits as the recorded program did.\n"
        ".SH SEE ALSO\n"
        "The guides, reference and examples in share/doc/tracekit, under the installation's "
        "prefix.\n",
        out);
}
