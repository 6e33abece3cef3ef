#include "cli/command.h"

#include "cli/suggest.h"

const struct command *const commands[] = {&record_command,
                                          &attach_command,
                                          &leaks_command,
                                          &holders_command,
                                          &peak_command,
                                          &diff_command,
                                          &flamegraph_command,
                                          &table_command,
                                          &tui_command,
                                          &summary_command,
                                          &tree_command,
                                          &stats_command,
                                          &transform_command,
                                          &info_command,
                                          &ingest_command,
                                          &sql_command,
                                          &parse_command,
                                          &help_command,
                                          NULL};

const struct command *command_find(const char *name, struct error *err) {
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; commands[i]; i++) {
        if (g_str_equal(commands[i]->name, name))
            return commands[i];
        suggestion_consider(&suggestion, commands[i]->name);
    }
    if (suggestion.best)
        error_format(err, "no command '%s'; did you mean '%s'?", name, suggestion.best);
    else if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        error_format(err, "no command '%s'; to read that file, try `tracekit flamegraph %s`", name,
                     name);
    else
        error_format(err, "no command '%s'; `tracekit help` lists them", name);
    return NULL;
}
