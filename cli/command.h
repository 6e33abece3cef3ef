/* The table of commands. A new one is a file in commands/ and a row in command.c. */
#pragma once

#include "cli/options.h"

enum status {
    STATUS_DONE,
    STATUS_GATE_FAILED,
    STATUS_ERROR,   /* wrong usage, or nothing could be read or written; the error says which */
    STATUS_PARTIAL, /* made from the good part of a damaged file, or a gate could not judge */
};

struct command {
    const char *name, *operands;
    const char *summary;                       /* a line */
    const char *description;                   /* paragraphs, already wrapped */
    const char *examples;                      /* lines */
    const struct option_group *const *options; /* ends with NULL */
    size_t settings_size;
    bool runs_program; /* all from the first operand on is that program's, options too */
    /* Returns the exit status. It leaves the error's message empty unless there is one to show. */
    int (*run)(void *settings, const text_array *operands, struct error *err);
};

extern const struct command flamegraph_command, table_command, tui_command, leaks_command,
    peak_command, holders_command, summary_command, tree_command, stats_command, diff_command,
    transform_command, info_command, ingest_command, sql_command, parse_command, record_command,
    attach_command, help_command;

extern const struct command *const commands[]; /* ends with NULL */

/* NULL, with a suggestion in the error, if there is no such command. */
const struct command *command_find(const char *name, struct error *err);
