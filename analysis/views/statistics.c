#include "analysis/views/statistics.h"

#include <math.h>

static void make_bins(histogram *bins, int64_t smallest, int64_t largest) {
    double low = log((double)MAX(smallest, 1)), high = log((double)MAX(largest, 1));
    low = low == high ? low / 2 : low;
    int64_t bound = 0;
    for (int i = 1; i <= HISTOGRAM_BINS; i++) {
        double next = MIN(exp(low + (high - low) / HISTOGRAM_BINS * i), 0x1p62);
        int64_t max_bytes = i == HISTOGRAM_BINS ? largest : (int64_t)next - 1;
        if (max_bytes >= bound) /* sizes close together would give bins that hold nothing */
            array_push(bins, (struct bin){bound, max_bytes, 0});
        bound = MAX(bound, max_bytes + 1);
    }
}

void statistics_histogram(const struct profile *profile, const struct filter *filter,
                          histogram *bins) {
    int64_t smallest = INT64_MAX, largest = -1;
    for (size_t i = 0; i < profile->processes.count; i++) {
        const fact_list *facts = profile->processes.items[i]->facts;
        if (!filter_has_process(filter, i) || !facts_int(facts, FACT_ALLOCATIONS))
            continue;
        largest = MAX(largest, facts_int(facts, FACT_LARGEST_BYTES));
        if (facts_int(facts, FACT_SMALLEST_BYTES) > 0)
            smallest = MIN(smallest, facts_int(facts, FACT_SMALLEST_BYTES));
    }
    if (largest >= 0)
        make_bins(bins, MIN(smallest, largest), largest);
    for (size_t i = 0; bins->count && i < profile->processes.count; i++) {
        size_array sizes = {0};
        if (filter_has_process(filter, i))
            entries_read_sizes(&profile->processes.items[i]->entries, &sizes);
        struct bin *bin = bins->items;
        for (size_t at = 0; at < sizes.count; at++) {
            while (bin < &array_last(bins) && sizes.items[at].bytes > bin->max_bytes)
                bin++;
            bin->count += sizes.items[at].count;
        }
        array_free(&sizes);
    }
}

/* For each stack, the frames that `locations` and `modules` go by. */
struct innermost {
    uint32_t location, outside_library;
};

static struct innermost *find_innermost(struct classifier *classifier) {
    const struct catalog *catalog = &classifier->profile->catalog;
    const struct frame *frames = catalog->frames.items;
    struct innermost *found = memory_new(struct innermost, catalog->stacks.count);
    for (size_t i = 1; i < catalog->stacks.count; i++) {
        struct stack stack = catalog->stacks.items[i];
        found[i] = found[stack.parent];
        uint32_t held = found[i].location;
        bool under_python = held && frames[held].kind != FRAME_NATIVE;
        if (frames[stack.frame].kind == FRAME_NATIVE && under_python)
            continue;
        found[i].location = stack.frame;
        uint8_t origin = classify(classifier, stack.frame).origin;
        if (origin == ORIGIN_MINE || origin == ORIGIN_PACKAGE)
            found[i].outside_library = stack.frame;
        else if (!under_python && frames[stack.frame].kind != FRAME_NATIVE)
            found[i].outside_library = FRAME_NONE;
    }
    return found;
}

static void add_to(ranking *list, id_array *positions, uint32_t id, struct amount amount) {
    if (id >= positions->count)
        array_resize(positions, (size_t)id + 1);
    if (!positions->items[id]) {
        array_push(list, (struct ranked_name){.id = id, .seen = (uint32_t)list->count});
        positions->items[id] = (uint32_t)list->count;
    }
    amount_add(&list->items[positions->items[id] - 1].amount, amount);
}

void statistics_gather(struct statistics *statistics, struct analysis *analysis,
                       enum grouping grouping) {
    struct profile *profile = &analysis->profile;
    *statistics = (struct statistics){0};
    statistics_histogram(profile, &analysis->selection.filter, &statistics->bins);
    g_autofree struct amount *amounts = selection_amounts(&analysis->selection);
    g_autofree struct amount *peak = analysis_amounts(analysis, METRIC_PEAK);
    g_autofree struct innermost *innermost = find_innermost(&analysis->classifier);
    uint32_t no_module = names_intern(&profile->catalog.names, "<root>");
    id_array locations = {0}, modules = {0};
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        enum allocator allocator = profile_context(profile, site)->allocator;
        statistics->family_at_peak[allocator_family(allocator)] += peak ? peak[site].value : 0;
        if (amount_is_zero(amounts[site]))
            continue;
        amount_add(&statistics->total, amounts[site]);
        amount_add(&statistics->by_allocator[allocator], amounts[site]);
        statistics->by_family[allocator_family(allocator)] += amounts[site].value;
        struct innermost frames = innermost[profile->sites.items[site].stack];
        struct frame_class owner = classify(&analysis->classifier, frames.outside_library);
        add_to(&statistics->locations, &locations,
               frames.location ? outline_group(&analysis->classifier, frames.location, grouping)
                               : FRAME_NONE,
               amounts[site]);
        add_to(&statistics->modules, &modules,
               owner.package && owner.role != ROLE_PROFILER ? owner.package : no_module,
               amounts[site]);
    }
    array_free(&locations);
    array_free(&modules);
}

void statistics_free(struct statistics *statistics) {
    array_free(&statistics->bins);
    array_free(&statistics->locations);
    array_free(&statistics->modules);
}

static int compare_ranked(const void *left, const void *right, void *by_count) {
    const struct ranked_name *a = left, *b = right;
    int order = *(bool *)by_count ? ORDER(b->amount.count, a->amount.count)
                                  : ORDER(b->amount.value, a->amount.value);
    return order ? order : ORDER(b->seen, a->seen);
}

void ranking_sort(ranking *list, bool by_count) {
    array_sort(list, compare_ranked, &by_count);
}
