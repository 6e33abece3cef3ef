#include "analysis/views/likeness.h"

#include "analysis/select/amounts.h"

/* Mean sizes differ by less than this factor when only the data or the run's length does. */
#define LIKE_BLOCKS_FACTOR 4.0
/* Within this factor, they are taken for the very same blocks. */
#define SAME_BLOCKS_FACTOR 1.1

code_array likeness_survey(struct classifier *classifier) {
    const struct profile *profile = classifier->profile;
    const struct catalog *catalog = &profile->catalog;
    g_autofree uint32_t *lines = memory_new(uint32_t, catalog->frames.count);
    g_autofree uint64_t *bits = memory_new(uint64_t, catalog->frames.count);
    g_autofree uint32_t *own_lines = memory_new(uint32_t, catalog->stacks.count);
    code_array codes = {0};
    array_resize(&codes, catalog->frames.count);
    for (size_t i = 1; i < catalog->stacks.count; i++) {
        struct stack stack = catalog->stacks.items[i];
        if (!lines[stack.frame]) {
            uint32_t line = lines[stack.frame] = outline_group(classifier, stack.frame, GROUP_LINE);
            bits[stack.frame] = UINT64_C(1) << g_str_hash(catalog_function(catalog, line)) % 64;
            array_resize(&codes, catalog->frames.count);
            codes.items[line].frame = line;
            codes.items[line].line = catalog->frames.items[line].line;
        }
        codes.items[lines[catalog->stacks.items[stack.parent].frame]].callees |= bits[stack.frame];
        own_lines[i] = classify(classifier, stack.frame).origin == ORIGIN_MINE
                           ? lines[stack.frame]
                           : own_lines[stack.parent];
    }
    g_autofree struct amount *allocated = amounts_of_run(profile, METRIC_ALLOCATED);
    for (size_t site = 0; site < profile->sites.count; site++)
        amount_add(&codes.items[own_lines[profile->sites.items[site].stack]].allocated,
                   allocated[site]);
    return codes;
}

static bool blocks_within(struct amount a, struct amount b, double factor) {
    if (!a.count || !b.count)
        return !a.count && !b.count;
    double first = (double)a.value / (double)a.count, second = (double)b.value / (double)b.count;
    return first <= factor * second && second <= factor * first;
}

bool likeness_of_blocks(struct amount a, struct amount b) {
    return blocks_within(a, b, LIKE_BLOCKS_FACTOR);
}

struct candidate {
    uint32_t before, after; /* indexes */
    int agreements;
    int64_t distance; /* in lines, measured from each end of the code around them */
    bool has_moved;
};

static int likeliest_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct candidate *a = left, *b = right;
    if (a->agreements != b->agreements)
        return ORDER(b->agreements, a->agreements);
    if (a->distance != b->distance)
        return ORDER(a->distance, b->distance);
    if (a->has_moved != b->has_moved)
        return ORDER(a->has_moved, b->has_moved);
    return a->before != b->before ? ORDER(a->before, b->before) : ORDER(a->after, b->after);
}

struct extent {
    int64_t first, last;
};

static struct extent extent_of(const code_array *codes) {
    struct extent extent = {INT32_MAX, INT32_MIN};
    for (size_t i = 0; i < codes->count; i++)
        extent = (struct extent){MIN(extent.first, codes->items[i].line),
                                 MAX(extent.last, codes->items[i].line)};
    return extent;
}

void likeness_pair(code_array *before, code_array *after, bool needs_like_blocks) {
    if (MAX(before->count, after->count) > LIKENESS_MOST_CANDIDATES)
        return;
    struct extent was = extent_of(before), is = extent_of(after);
    ARRAY(struct candidate) candidates = {0};
    for (uint32_t i = 0; i < before->count; i++) {
        for (uint32_t j = 0; j < after->count; j++) {
            const struct code *a = &before->items[i], *b = &after->items[j];
            bool like = likeness_of_blocks(a->allocated, b->allocated);
            if (needs_like_blocks && !like)
                continue;
            int64_t shift = (int64_t)b->line - a->line;
            int agreements = (a->callees == b->callees) + like +
                             blocks_within(a->allocated, b->allocated, SAME_BLOCKS_FACTOR);
            int64_t distance =
                magnitude(shift - (is.first - was.first)) + magnitude(shift - (is.last - was.last));
            array_push(&candidates, (struct candidate){i, j, agreements, distance, shift != 0});
        }
    }
    array_sort(&candidates, likeliest_first, NULL);
    for (size_t i = 0; i < candidates.count; i++) {
        struct code *a = &before->items[candidates.items[i].before];
        struct code *b = &after->items[candidates.items[i].after];
        if (!a->partner && !b->partner) {
            a->partner = b->frame;
            b->partner = a->frame;
        }
    }
    array_free(&candidates);
}
