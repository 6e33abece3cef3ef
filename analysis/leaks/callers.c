#include "analysis/leaks/callers.h"

static int largest_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct caller *a = left, *b = right;
    if (a->bytes != b->bytes)
        return ORDER(b->bytes, a->bytes);
    return ORDER(a->stack, b->stack);
}

void callers_find(struct callers *callers, const struct owners *owners, const uint32_t *lines,
                  size_t line_count, const int64_t *bytes, size_t most) {
    const struct profile *profile = owners->classifier->profile;
    const struct site *sites = profile->sites.items;
    *callers = (struct callers){.line_count = line_count,
                                .by_site = memory_new(uint32_t, profile->sites.count)};
    g_autofree uint32_t *by_stack = memory_new(uint32_t, profile->catalog.stacks.count); /* +1 */
    for (size_t site = 0; site < profile->sites.count; site++) {
        if (lines[site] == NO_GROUP || bytes[site] <= 0 ||
            profile_context(profile, (uint32_t)site)->allocator == ALLOCATOR_MMAP)
            continue; /* a mapping may be an arena, which is not its stack's */
        uint32_t stack = owners->by_stack[sites[site].stack];
        if (!by_stack[stack]) {
            array_push(&callers->list, (struct caller){lines[site], stack, 0});
            by_stack[stack] = (uint32_t)callers->list.count;
        }
        callers->list.items[by_stack[stack] - 1].bytes += bytes[site];
    }
    size_t large = 0;
    for (size_t i = 0; i < callers->list.count; i++) {
        by_stack[callers->list.items[i].stack] = 0;
        if (callers->list.items[i].bytes >= GROWTH_LEAST_BYTES)
            callers->list.items[large++] = callers->list.items[i];
    }
    callers->list.count = large;
    array_sort(&callers->list, largest_first, NULL);
    callers->list.count = MIN(large, most);
    for (uint32_t i = 0; i < callers->list.count; i++)
        by_stack[callers->list.items[i].stack] = i + 1;
    for (size_t site = 0; site < profile->sites.count; site++) {
        uint32_t listed = by_stack[owners->by_stack[sites[site].stack]];
        callers->by_site[site] = listed && callers->list.items[listed - 1].line == lines[site]
                                     ? (uint32_t)line_count + listed - 1
                                     : lines[site];
    }
}

void callers_free(struct callers *callers) {
    array_free(&callers->list);
    g_clear_pointer(&callers->by_site, g_free);
}

uint32_t *callers_parents(const struct callers *callers) {
    uint32_t *parents = memory_new(uint32_t, callers->line_count + callers->list.count);
    for (size_t i = 0; i < callers->line_count; i++)
        parents[i] = NO_GROUP;
    for (size_t i = 0; i < callers->list.count; i++)
        parents[callers->line_count + i] = callers->list.items[i].line;
    return parents;
}

struct band {
    int64_t low, high;
};

/* What the other callers held, at the least and at the most. */
static struct band others_in(const struct curve *caller, const struct curve *line, size_t first,
                             size_t end) {
    struct band band = {INT64_MAX, 0};
    for (size_t at = first; at < MAX(end, first + 1); at++) {
        band.low = MIN(band.low, line->points[at].low - caller->points[at].low);
        band.high = MAX(band.high, line->points[at].high - caller->points[at].high);
    }
    return band;
}

bool caller_displaces(const struct curve *caller, const struct curve *line, size_t start,
                      size_t length, int64_t growth_bytes) {
    /* The windows are the second and the fourth fifth of the run, clear of warm-up and shutdown. A
     * steady rise gains most of its growth between them, so a third of that is a clear fall. */
    enum { FIFTHS = 5, FALL_SHARE = 3 };
    size_t fifth = (length - start) / FIFTHS;
    struct band early = others_in(caller, line, start + fifth, start + 2 * fifth);
    struct band late = others_in(caller, line, start + 3 * fifth, start + 4 * fifth);
    return MIN(early.low - late.low, early.high - late.high) > growth_bytes / FALL_SHARE;
}
