#include "render/notices.h"

#include "render/doubts.h"

char *notices_ending(const char *path, enum ending ending, const fact_list *facts) {
    if (ending == ENDING_COMPLETE)
        return NULL;
    if (ending == ENDING_LOSSY)
        return g_strdup_printf("%s: incomplete: %s.", path, facts_text(facts, FACT_ENDING_DETAIL));
    return g_strdup_printf("%s: incomplete: %s. Only what was %s is shown.", path,
                           facts_text(facts, FACT_ENDING_DETAIL),
                           ending == ENDING_KILLED ? "recorded until then" : "read before that");
}

bool notices_end_is_assumed(const struct process *process) {
    return process->ending == ENDING_COMPLETE && facts_int(process->facts, FACT_MAY_BE_CHILD);
}

char *notices_state(const struct process *process) {
    if (process->is_live)
        return g_strdup("live: it is still being written");
    if (notices_end_is_assumed(process))
        return g_strdup("no end mark: it left through os._exit(), as workers do, or was killed");
    if (process->ending == ENDING_COMPLETE)
        return g_strdup("complete");
    return g_strdup_printf("incomplete: %s", facts_text(process->facts, FACT_ENDING_DETAIL));
}

char *notices_unread(const struct process *process) {
    if (!process->unread_children)
        return NULL;
    return doubt_sentence(
        (struct doubt){DOUBT_UNREAD_WORKERS, process, .amount = process->unread_children});
}

/* One line serves a program and its workers. */
static void add_window(GPtrArray *list, const struct profile *profile) {
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        bool is_late = facts_int(process->facts, FACT_STARTS_LATE);
        bool is_early = facts_int(process->facts, FACT_ENDS_EARLY);
        if (!is_late && !is_early)
            continue;
        const char *part = !is_early ? "the end" : is_late ? "a part" : "the start";
        g_ptr_array_add(
            list,
            g_strdup_printf(
                "%s: is a window, with only %s of the run%s%s", process->path, part,
                is_late && process->traces_heap
                    ? "; older blocks are not in it, so what replaces them looks like growth"
                    : "",
                is_early && process->traces_heap ? "; what is left at its end may be freed later"
                                                 : ""));
        return;
    }
}

static void add_own(GPtrArray *list, const struct profile *profile) {
    add_window(list, profile);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        char *ending = process->is_live
                           ? NULL
                           : notices_ending(process->path, process->ending, process->facts);
        if (ending)
            g_ptr_array_add(list, ending);
        const char *warning;
        for (size_t next = 0; (warning = facts_next(process->facts, FACT_WARNING, &next));)
            g_ptr_array_add(list, g_strdup_printf("%s: %s", process->path, warning));
    }
}

static void add_differences(GPtrArray *list, const struct process *process,
                            const struct process *baseline) {
    static const struct {
        const char *fact, *words;
    } modes[] = {
        {FACT_NATIVE, "only one of them has native frames, so their stacks do not match"},
        {FACT_PYTHON_ALLOCATOR, "they used different Python allocators, which changes the totals"},
        {FACT_PYMALLOC_TRACED, "only one of them traced pymalloc, which changes the totals"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        const char *ours = facts_text(process->facts, modes[i].fact);
        const char *theirs = facts_text(baseline->facts, modes[i].fact);
        if (*ours && *theirs && !g_str_equal(ours, theirs))
            g_ptr_array_add(list, g_strdup_printf("%s: not recorded like %s: %s.", process->path,
                                                  baseline->path, modes[i].words));
    }
}

char **notices_list(const struct profile *profile, const struct profile *baseline) {
    GPtrArray *list = g_ptr_array_new();
    add_own(list, profile);
    if (baseline) {
        add_own(list, baseline);
        add_differences(list, profile->processes.items[0], baseline->processes.items[0]);
    }
    g_ptr_array_add(list, NULL);
    return (char **)g_ptr_array_free(list, FALSE);
}
