#include "analysis/findings/censuses.h"

/* That are read, evenly spaced. Three are compared, and the rest only serve to choose those. */
enum { MOST_CENSUSES = 32 };

static int by_path(const void *left, const void *right, void *unused) {
    (void)unused;
    return ORDER(((const struct census_row *)left)->path, ((const struct census_row *)right)->path);
}

static void read_rows(struct censuses *censuses, const struct selection *selection) {
    const struct process *process = censuses->parts->process;
    const struct census *all = process->censuses.items;
    const epoch_array *ticks = &selection->profile->ticks;
    size_t end = process->censuses.count;
    while (end && selection->range.last + 1 < ticks->count &&
           all[end - 1].time_ns + process->offset_ns > ticks->items[selection->range.last].end_ns)
        end--;
    size_t first = end;
    while (first && all[first - 1].program == all[end - 1].program)
        first--;
    size_t stride = (end - first) / MOST_CENSUSES + 1;
    for (size_t i = first; i < end; i++) {
        if (i + 2 < end && (i - first) % stride)
            continue;
        struct taken_census taken = {.census = &all[i]};
        census_read(process, i, &censuses->types, &taken.rows);
        array_reserve(&taken.rows, 1);
        array_sort(&taken.rows, by_path, NULL);
        array_push(&censuses->list, taken);
    }
}

static void index_rows(struct censuses *censuses, const struct profile *profile) {
    const struct parts *parts = censuses->parts;
    g_autofree uint32_t *by_group = memory_new(uint32_t, parts->curves.group_count); /* plus 1 */
    g_autofree uint32_t *by_stack = memory_new(uint32_t, profile->catalog.stacks.count);
    censuses->site_by_stack = memory_new(uint32_t, profile->catalog.stacks.count);
    censuses->by_part = memory_new(part_rows, parts->list.count);
    for (uint32_t i = 0; i < parts->list.count; i++)
        by_group[parts->list.items[i].group] = i + 1;
    for (uint32_t i = 0, site = parts->process->first_site; i < parts->process->site_count;
         i++, site++) {
        uint32_t stack = profile->sites.items[site].stack;
        if (stack == STACK_EMPTY || parts->leak_lines->by_site[site] == NO_GROUP)
            continue;
        censuses->site_by_stack[stack] = site + 1;
        if (parts->groups[site] != NO_GROUP && !by_stack[stack])
            by_stack[stack] = by_group[parts->groups[site]];
    }
    for (size_t i = 0; i < censuses->list.count; i++) {
        const census_rows *rows = &censuses->list.items[i].rows;
        for (const struct census_row *row = rows->items; row < rows->items + rows->count; row++)
            if (by_stack[row->stack])
                array_push(&censuses->by_part[by_stack[row->stack] - 1], (struct part_row){i, row});
    }
}

void censuses_read(struct censuses *censuses, const struct parts *parts,
                   const struct selection *selection) {
    *censuses = (struct censuses){.parts = parts, .catalog = &selection->profile->catalog};
    names_init(&censuses->types);
    if (parts->list.count)
        read_rows(censuses, selection);
    if (censuses->list.count)
        index_rows(censuses, selection->profile);
}

void censuses_free(struct censuses *censuses) {
    for (size_t i = 0; i < censuses->list.count; i++)
        array_free(&censuses->list.items[i].rows);
    for (size_t i = 0; censuses->by_part && i < censuses->parts->list.count; i++)
        array_free(&censuses->by_part[i]);
    array_free(&censuses->list);
    names_free(&censuses->types);
    g_free(censuses->by_part);
    g_free(censuses->site_by_stack);
}

static const struct census_row *first_from(const census_rows *rows, uint32_t path) {
    size_t low = 0, high = rows->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (rows->items[middle].path < path)
            low = middle + 1;
        else
            high = middle;
    }
    return rows->items + low;
}

struct row_span censuses_at(const struct censuses *censuses, size_t census, uint32_t path) {
    if (census == NO_CENSUS)
        return (struct row_span){0};
    const census_rows *rows = &censuses->list.items[census].rows;
    return (struct row_span){first_from(rows, path), first_from(rows, path + 1)};
}

bool censuses_is_storage(const struct censuses *censuses, const struct census_row *row) {
    const char *type = names_text(&censuses->types, row->type);
    return g_str_equal(type, TYPE_STORAGE) || g_str_equal(type, TYPE_BUFFER);
}

int64_t censuses_count(const struct censuses *censuses, size_t census, uint32_t path) {
    int64_t count = 0;
    for (struct row_span at = censuses_at(censuses, census, path); at.begin != at.end; at.begin++)
        count += censuses_is_storage(censuses, at.begin) ? 0 : at.begin->amount.count;
    return count;
}

const char *censuses_type_at(const struct censuses *censuses, size_t census, uint32_t path) {
    struct census_row most = {0};
    for (struct row_span at = censuses_at(censuses, census, path); at.begin != at.end; at.begin++)
        if (at.begin->type && !censuses_is_storage(censuses, at.begin) &&
            at.begin->amount.count > most.amount.count)
            most = *at.begin;
    return names_text(&censuses->types, most.type);
}

uint32_t censuses_line(const struct censuses *censuses, const struct census_row *row) {
    uint32_t site = censuses->site_by_stack[row->stack];
    return site ? censuses->parts->leak_lines->by_site[site - 1] : NO_GROUP;
}

bool path_is_within(const struct censuses *censuses, uint32_t path, uint32_t outer) {
    while (path > outer)
        path = path_parent(censuses, path);
    return path == outer;
}
