#include "render/notices.h"

char *notices_ending(const char *path, enum ending ending, const fact_list *facts) {
    if (ending == ENDING_COMPLETE)
        return NULL;
    return g_strdup_printf("%s: incomplete: %s. Only what was %s is shown.", path,
                           facts_text(facts, FACT_ENDING_DETAIL),
                           ending == ENDING_KILLED ? "recorded until then" : "read before that");
}

char **notices_list(const struct profile *profile) {
    GPtrArray *list = g_ptr_array_new();
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        char *ending = notices_ending(process->path, process->ending, process->facts);
        if (ending)
            g_ptr_array_add(list, ending);
        const char *warning;
        for (size_t next = 0; (warning = facts_next(process->facts, FACT_WARNING, &next));)
            g_ptr_array_add(list, g_strdup_printf("%s: %s", process->path, warning));
    }
    g_ptr_array_add(list, NULL);
    return (char **)g_ptr_array_free(list, FALSE);
}
