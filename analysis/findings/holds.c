#include "analysis/findings/holds.h"

enum {
    /* Of the most that the parts held: with this much less, a later census does as well. */
    MARGIN_SHARE = 8,
    /* Of what they held at exit: with less, an earlier census has seen too little to overrule it.
     */
    OVERRULING_SHARE = 8,
    /* A step's objects grow if they gain this share of their number, and this many. Fewer may be
     * in flight, or a container's own few. */
    COUNT_GAIN_SHARE = 8,
    LEAST_COUNT_GAIN = 3,
    /* The same for what the stacks point to, which is whatever all their frames have in hand. */
    LEAST_NAMELESS_GAIN = 16,
    /* Of what they held at a later census: with no less than this, the program was idle since. */
    IDLE_SHARE = 256,
    /* Of the growth: the least that a holder has, and the most that a whole one lacks. */
    HOLDER_SHARE = 4,
};

#define FREE_LISTS_ROOT "(free lists)"

/* The censuses that are compared: at about half of the late one's time, three quarters, and all. */
enum { EARLY, MIDDLE, LATE, SAMPLES };

struct candidate {
    uint32_t container, flags;
    int64_t bytes[SAMPLES];
};

struct search {
    const struct censuses *censuses;
    const id_array *parts;
    size_t samples[SAMPLES];
    TABLE(uint32_t) paths, containers;
    id_array container_by_path;
    ARRAY(struct candidate) candidates; /* as `containers` */
};

struct total {
    int64_t bytes, rootless_bytes;
};

static size_t last_fullest(const struct total *totals, size_t count) {
    int64_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = MAX(most, totals[i].bytes);
    while (most && count-- > 0)
        if (totals[count].bytes >= most - most / MARGIN_SHARE)
            return count;
    return NO_CENSUS;
}

static bool is_rootless(struct total total) {
    return total.rootless_bytes > total.bytes / 2;
}

/* Of the parts, by census. */
static struct total *sum_totals(const struct search *search) {
    const struct censuses *censuses = search->censuses;
    struct total *totals = memory_new(struct total, censuses->list.count);
    for (size_t i = 0; i < search->parts->count; i++) {
        const part_rows *rows = &censuses->by_part[search->parts->items[i]];
        for (size_t j = 0; j < rows->count; j++) {
            const struct census_row *row = rows->items[j].row;
            totals[rows->items[j].census].bytes += row->amount.value;
            if (row->flags & (PATH_LOST | PATH_CYCLES))
                totals[rows->items[j].census].rootless_bytes += row->amount.value;
        }
    }
    return totals;
}

/* By the census at exit, main() has returned, and what only its variables held has no root. */
static size_t choose_late(const struct censuses *censuses, const struct total *totals) {
    size_t late = last_fullest(totals, censuses->list.count);
    if (late == NO_CENSUS || !(censuses->list.items[late].census->flags & CENSUS_AT_EXIT) ||
        !is_rootless(totals[late]))
        return late;
    size_t before = last_fullest(totals, late);
    return before != NO_CENSUS && !is_rootless(totals[before]) &&
                   totals[before].bytes >= totals[late].bytes / OVERRULING_SHARE
               ? before
               : late;
}

static int64_t time_of(const struct search *search, size_t census) {
    return census == NO_CENSUS ? 0 : search->censuses->list.items[census].census->time_ns;
}

/* The last census up to that time in which the parts held less than in the `later` one. */
static size_t last_until(const struct search *search, const struct total *totals, size_t later,
                         int64_t time_ns) {
    for (size_t at = later; later != NO_CENSUS && at-- > 0;)
        if (time_of(search, at) <= time_ns &&
            totals[at].bytes < totals[later].bytes - totals[later].bytes / IDLE_SHARE)
            return at;
    return NO_CENSUS;
}

/* False if no census has the parts. */
static bool choose_samples(struct search *search) {
    g_autofree struct total *totals = sum_totals(search);
    size_t *samples = search->samples, late = choose_late(search->censuses, totals);
    samples[LATE] = late;
    samples[MIDDLE] = last_until(search, totals, late, time_of(search, late) / 4 * 3);
    samples[EARLY] = last_until(search, totals, samples[MIDDLE], time_of(search, late) / 2);
    return late != NO_CENSUS;
}

static bool is_off_nameless_root(const struct censuses *censuses, uint32_t path) {
    uint32_t root = path_parent(censuses, path);
    return root != STACK_EMPTY && path_parent(censuses, root) == STACK_EMPTY &&
           *path_step(censuses, root) == '(' && *path_step(censuses, path) == '*';
}

/* Objects that were all there by the middle census do not gain, though an early one lacks them. */
static int64_t count_gain(const struct search *search, uint32_t path) {
    int64_t late = censuses_count(search->censuses, search->samples[LATE], path);
    int64_t gain = late - censuses_count(search->censuses, search->samples[EARLY], path);
    int64_t least =
        is_off_nameless_root(search->censuses, path) ? LEAST_NAMELESS_GAIN : LEAST_COUNT_GAIN;
    return gain >= MAX(least, late / COUNT_GAIN_SHARE) &&
                   late > censuses_count(search->censuses, search->samples[MIDDLE], path)
               ? gain
               : 0;
}

static bool is_item(const struct censuses *censuses, uint32_t path) {
    const char *step = path_step(censuses, path);
    return path_parent(censuses, path) != STACK_EMPTY && *step && strchr("[{*", *step);
}

/* A few objects that many items share, such as their owner, belong to none of those items. */
static bool is_shared(const struct search *search, uint32_t path) {
    int64_t count = censuses_count(search->censuses, search->samples[LATE], path);
    return count && count < LEAST_COUNT_GAIN;
}

/* The outermost step that gains objects, below any shared ones, is in the container. If none does,
 * a block itself grows. */
static uint32_t cut(const struct search *search, const struct census_row *row) {
    const struct censuses *censuses = search->censuses;
    uint32_t container = row->flags & PATH_REMAINDER ? STACK_EMPTY : row->path;
    for (uint32_t at = row->path; at != STACK_EMPTY; at = path_parent(censuses, at)) {
        if (row->flags & (PATH_LOST | PATH_CYCLES))
            container = at;
        else if (at == row->path && row->flags & PATH_REMAINDER)
            continue;
        else if (is_shared(search, at))
            break;
        else if (count_gain(search, at))
            container = is_item(censuses, at) ? path_parent(censuses, at) : at;
    }
    return container;
}

static void add_row(struct search *search, size_t sample, const struct census_row *row) {
    uint32_t path = table_intern(&search->paths, &row->path);
    if (path == search->container_by_path.count)
        array_push(&search->container_by_path, cut(search, row));
    uint32_t container = search->container_by_path.items[path];
    uint32_t index = table_intern(&search->containers, &container);
    if (index == search->candidates.count)
        array_push(&search->candidates,
                   (struct candidate){container, .flags = row->flags & ~(uint32_t)PATH_REMAINDER});
    search->candidates.items[index].bytes[sample] += row->amount.value;
}

static double rate(const struct search *search, const struct candidate *candidate, size_t from,
                   size_t to) {
    int64_t time_ns = time_of(search, search->samples[to]) - time_of(search, search->samples[from]);
    return (double)MAX(candidate->bytes[to] - candidate->bytes[from], 0) / (double)MAX(time_ns, 1);
}

/* A cache that has filled lacks the second rise, and a batch in flight the first. */
static double steady_rate(const struct search *search, const struct candidate *candidate) {
    return MIN(rate(search, candidate, EARLY, MIDDLE), rate(search, candidate, MIDDLE, LATE));
}

static double whole_rate(const struct search *search, const struct candidate *candidate) {
    return rate(search, candidate, EARLY, LATE);
}

static void choose(const struct search *search, struct hold *hold) {
    const struct candidate *candidates = search->candidates.items;
    struct candidate all = {0}, best = {0};
    double steady = 0, sum = 0, most = 0;
    for (size_t i = 0; i < search->candidates.count; i++) {
        steady += steady_rate(search, &candidates[i]);
        for (size_t sample = 0; sample < SAMPLES; sample++)
            all.bytes[sample] += candidates[i].bytes[sample];
    }
    /* No path rises twice if the leak began late, or moved from one path to another. */
    bool is_steady = steady > steady_rate(search, &all) / 2;
    for (size_t i = 0; i < search->candidates.count; i++) {
        double weight = (is_steady ? steady_rate : whole_rate)(search, &candidates[i]);
        sum += weight;
        if (weight > most) {
            most = weight;
            best = candidates[i];
        }
    }
    if (most < sum / HOLDER_SHARE)
        return;
    hold->container = best.container;
    hold->flags = best.flags;
    hold->is_whole = best.container != STACK_EMPTY && sum - most <= sum / HOLDER_SHARE;
}

static uint32_t items_of(const struct search *search, uint32_t container) {
    if (count_gain(search, container))
        return container;
    const census_rows *rows = &search->censuses->list.items[search->samples[LATE]].rows;
    uint32_t items = STACK_EMPTY;
    int64_t most = 0;
    for (size_t i = 0; i < rows->count; i++) {
        uint32_t path = rows->items[i].path;
        if ((i && rows->items[i - 1].path == path) ||
            path_parent(search->censuses, path) != container || !is_item(search->censuses, path))
            continue;
        int64_t gain = count_gain(search, path);
        items = gain > most ? path : items;
        most = MAX(most, gain);
    }
    return items;
}

static void describe(const struct search *search, struct hold *hold) {
    const struct censuses *censuses = search->censuses;
    if (!hold_is_rootless(hold))
        hold->items = items_of(search, hold->container);
    for (uint32_t at = hold->items ? hold->items : hold->container; at != STACK_EMPTY;
         at = path_parent(censuses, at)) {
        hold->root = at;
        hold->is_python |= path_parent(censuses, at) && *path_step(censuses, at) != '*';
    }
    hold->is_reused = g_str_equal(path_step(censuses, hold->root), FREE_LISTS_ROOT);
    hold->is_named = *path_step(censuses, hold->root) != '(';
}

static uint32_t lead_among(const struct censuses *censuses, const id_array *parts) {
    const struct part *all = censuses->parts->list.items;
    uint32_t lead = parts->items[0];
    for (size_t i = 1; i < parts->count; i++)
        lead = part_leads(&all[parts->items[i]], &all[lead]) ? parts->items[i] : lead;
    return lead;
}

struct hold hold_find(const struct censuses *censuses, const id_array *parts) {
    struct search search = {.censuses = censuses, .parts = parts};
    if (!censuses->list.count || !choose_samples(&search))
        return (struct hold){0};
    for (size_t i = 0; i < parts->count; i++) {
        const part_rows *rows = &censuses->by_part[parts->items[i]];
        for (size_t j = 0; j < rows->count; j++)
            for (size_t sample = 0; sample < SAMPLES; sample++)
                if (rows->items[j].census == search.samples[sample])
                    add_row(&search, sample, rows->items[j].row);
    }
    struct hold hold = {.lead = lead_among(censuses, parts), .census = search.samples[LATE]};
    choose(&search, &hold);
    if (hold.container != STACK_EMPTY)
        describe(&search, &hold);
    table_free(&search.paths);
    table_free(&search.containers);
    array_free(&search.container_by_path);
    array_free(&search.candidates);
    return hold;
}
