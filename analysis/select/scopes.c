#include "analysis/select/scopes.h"

static int64_t levels_of(const struct process *process) {
    return CLAMP(facts_int(process->facts, FACT_SCOPE_LEVELS), 0, SCOPE_MOST_LEVELS);
}

static size_t list_scopes(const struct profile *profile, const struct process *process,
                          uint32_t site, struct scope scopes[SCOPE_MOST_LEVELS]) {
    return scope_list(profile_context(profile, process->first_site + site), profile->labels.items,
                      scopes);
}

void scopes_visit_peaks(const struct profile *profile, const struct process *process,
                        scope_visitor *visit, void *context) {
    for (int64_t level = 0, levels = levels_of(process); level < levels; level++) {
        struct entry_reader rows =
            entries_open(&process->entries, (struct entry_key){ENTRY_SCOPE_PEAK, level, 0},
                         (int64_t)process->epochs.count - 1);
        while (entries_next(&rows)) {
            for (size_t i = 0; i < rows.count; i++) {
                struct scope scopes[SCOPE_MOST_LEVELS];
                if (level < (int64_t)list_scopes(profile, process, rows.items[i].site, scopes))
                    visit(context, scopes[level],
                          CLAMP(rows.epoch, 0, (int64_t)process->epochs.count - 1),
                          rows.items[i].site, rows.items[i].amount);
            }
        }
        entries_close(&rows);
    }
}

struct reading {
    TABLE(struct scope) scopes; /* in the order of `parts` */
    struct part_peak *parts;
    const uint32_t *part_by_site;
    bool is_one_part; /* `parts` are rival scopes of part 0 */
};

static void add_site(void *context, struct scope scope, int64_t epoch, uint32_t site,
                     struct amount held) {
    struct reading *reading = context;
    uint32_t id = table_find(&reading->scopes, &scope);
    if (id == TABLE_ABSENT)
        return;
    struct part_peak *part = &reading->parts[id];
    part->epoch = epoch;
    part->scope_bytes += held.value;
    if (reading->part_by_site[site] == (reading->is_one_part ? 0 : id))
        part->bytes += held.value;
}

static void read_parts(const struct profile *profile, const struct process *process,
                       struct reading reading, size_t count) {
    if (levels_of(process) == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        array_push(&reading.scopes, reading.parts[i].scope);
        reading.parts[i].is_known = true;
    }
    scopes_visit_peaks(profile, process, add_site, &reading);
    table_free(&reading.scopes);
}

void scopes_read_peaks(const struct profile *profile, const struct process *process,
                       const uint32_t *part_by_site, struct part_peak *parts, size_t count) {
    read_parts(profile, process, (struct reading){.parts = parts, .part_by_site = part_by_site},
               count);
}

/* Keeps those of the candidates that are among the scopes, and gives their number. */
static size_t intersect(struct part_peak *candidates, size_t count, const struct scope *scopes,
                        size_t scope_count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t level = 0; level < scope_count; level++)
            if (scope_equal(candidates[i].scope, scopes[level]))
                candidates[kept++] = candidates[i];
    return kept;
}

struct part_peak scopes_enclosing_peak(const struct profile *profile, const struct process *process,
                                       const uint32_t *part_by_site) {
    struct part_peak candidates[SCOPE_MOST_LEVELS] = {0}, smallest = {0};
    size_t count = 0;
    bool is_first = true;
    for (uint32_t site = 0; site < process->site_count && (is_first || count); site++) {
        if (part_by_site[site] == NO_PART || profile_is_path(profile, process->first_site + site))
            continue;
        struct scope scopes[SCOPE_MOST_LEVELS];
        size_t scope_count = list_scopes(profile, process, site, scopes);
        for (; is_first && count < scope_count; count++)
            candidates[count].scope = scopes[count];
        count = intersect(candidates, count, scopes, scope_count);
        is_first = false;
    }
    if (count)
        read_parts(profile, process,
                   (struct reading){
                       .parts = candidates, .part_by_site = part_by_site, .is_one_part = true},
                   count);
    for (size_t i = 0; i < count; i++) {
        const struct part_peak *next = &candidates[i];
        if (!smallest.is_known || next->scope_bytes < smallest.scope_bytes ||
            (next->scope_bytes == smallest.scope_bytes && next->bytes > smallest.bytes))
            smallest = *next;
    }
    return smallest;
}
