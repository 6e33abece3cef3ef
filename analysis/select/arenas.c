#include "analysis/select/arenas.h"

#include "analysis/select/amounts.h"

enum {
    ARENA_BYTES = 1 << 20,       /* since Python 3.10 */
    OLD_ARENA_BYTES = 256 << 10, /* before that, and in 32-bit builds */
};

static bool hides_objects(const struct process *process) {
    return g_str_has_prefix(facts_text(process->facts, FACT_PYTHON_ALLOCATOR), "pymalloc") &&
           !facts_int(process->facts, FACT_PYMALLOC_TRACED);
}

/* pymalloc takes arenas of one size from mmap. */
static bool is_arena(const struct profile *profile, uint32_t site, struct amount amount) {
    return profile_context(profile, site)->allocator == ALLOCATOR_MMAP && amount.count &&
           amount.value % amount.count == 0 &&
           (amount.value / amount.count == ARENA_BYTES ||
            amount.value / amount.count == OLD_ARENA_BYTES);
}

static void mark(const struct profile *profile, const struct process *process,
                 const struct amount *amounts, bool *arenas) {
    for (uint32_t site = process->first_site; site < process->first_site + process->site_count;
         site++)
        arenas[site] = arenas[site] || is_arena(profile, site, amounts[site]);
}

/* An aggregated capture does not say what was allocated, only what was held at two instants. */
static bool *find_arenas(const struct profile *profile) {
    static const char *const metrics[] = {METRIC_ALLOCATED, METRIC_LEAKS, METRIC_PEAK};
    bool *arenas = memory_new(bool, profile->sites.count);
    for (size_t m = 0; m < G_N_ELEMENTS(metrics); m++) {
        g_autofree struct amount *amounts = NULL;
        for (size_t i = 0; i < profile->processes.count; i++) {
            const struct process *process = profile->processes.items[i];
            if (!hides_objects(process) || process->traces_heap != (m == 0))
                continue;
            amounts = amounts ? amounts : amounts_of_run(profile, metrics[m]);
            mark(profile, process, amounts, arenas);
        }
    }
    return arenas;
}

bool arenas_has_site(struct classifier *classifier, uint32_t site) {
    if (!classifier->arenas)
        classifier->arenas = find_arenas(classifier->profile);
    return classifier->arenas[site];
}
