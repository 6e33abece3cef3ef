#include "aggregate/pass/tally.h"

#include "aggregate/pass/held.h"
#include "aggregate/pass/layers.h"
#include "aggregate/pass/mappings.h"
#include "aggregate/pass/recent.h"
#include "aggregate/pass/reservations.h"
#include "aggregate/pass/samples.h"
#include "aggregate/pass/scope_peaks.h"
#include "aggregate/pass/sizes.h"
#include "aggregate/pass/thinning.h"
#include "base/sampling.h"

/* Slots are fetched a stride of events ahead; accounts, only if there are too many to stay near. */
enum { STRIDE = 16, EVENTS_AHEAD_BYTES = 2048, CACHED_SITES = 2048, MOST_SNAPSHOTS = INT32_MAX };

struct tally {
    struct blocks blocks;
    struct site_totals totals;
    struct recent recent;
    struct clock clock;
    struct scope_peaks scopes;
    int64_t sample_bytes; /* 0 unless each block stands for others */
    int64_t frees, allocated_bytes;
    int64_t temporary_bytes;          /* as in memray, a block that is freed twice counts twice */
    int64_t stated_heap, stated_peak; /* from a file that has no allocation events */
    struct tally_options options;
    struct layers layers;
    struct mappings mappings;
    struct reservations reservations;
    bool unmapped_reservation; /* and nothing else, in the last EVENT_UNMAP */
    struct sums lifetimes;     /* that ended in the open epoch */
    struct samples samples;
    struct store *store;
    struct packer packer;
    struct sizes sizes;
};

struct tally *tally_new(const struct tally_options *options, struct store *store) {
    struct tally *tally = memory_new(struct tally, 1);
    tally->options = *options;
    tally->store = store;
    tally->clock.most_snapshots = options->most_snapshots;
    blocks_init(&tally->blocks);
    site_totals_init(&tally->totals, options->rules.first_peak_wins);
    samples_init(&tally->samples);
    packer_open(&tally->packer, &store->sql);
    recent_init(&tally->recent,
                options->rules.temporary_means_at_once ? 0 : (size_t)options->temporary_threshold);
    return tally;
}

void tally_free(struct tally *tally) {
    recent_free(&tally->recent);
    array_free(&tally->clock.closed);
    blocks_free(&tally->blocks);
    site_totals_free(&tally->totals);
    scope_peaks_free(&tally->scopes);
    layers_free(&tally->layers);
    mappings_free(&tally->mappings);
    reservations_free(&tally->reservations);
    sums_free(&tally->lifetimes);
    samples_free(&tally->samples);
    sizes_free(&tally->sizes);
    packer_close(&tally->packer);
    g_free(tally);
}

static ALWAYS_INLINE struct site_total *add_held(struct tally *tally, uint32_t site,
                                                 struct amount block) {
    scope_peaks_change(&tally->scopes, &tally->totals, site, block.value, &tally->clock);
    return site_totals_add(&tally->totals, site, block);
}

static ALWAYS_INLINE void reduce_held(struct tally *tally, uint32_t site, struct amount change) {
    scope_peaks_change(&tally->scopes, &tally->totals, site, change.value, &tally->clock);
    site_totals_change(&tally->totals, site, change);
}

static ALWAYS_INLINE void end_lifetime(struct tally *tally, uint32_t site, uint32_t born,
                                       struct amount amount) {
    if (born < tally->clock.opened)
        sums_add(&tally->lifetimes,
                 (struct sum_key){site, (uint32_t)clock_number(&tally->clock, born)}, amount);
}

static ALWAYS_INLINE struct amount weigh(const struct tally *tally, int64_t size,
                                         uint64_t address) {
    if (G_LIKELY(!tally->sample_bytes))
        return (struct amount){size, 1};
    struct sample_weight weight = sampling_weigh(tally->sample_bytes, size, address);
    return (struct amount){weight.bytes, weight.blocks};
}

/* Gives the number of blocks that it stood for. */
static ALWAYS_INLINE int64_t release_block(struct tally *tally, uint64_t address,
                                           struct block block) {
    struct amount amount = weigh(tally, block.size, address);
    reduce_held(tally, block.site, (struct amount){-amount.value, -amount.count});
    end_lifetime(tally, block.site, block.born, amount);
    return amount.count;
}

/* For a block whose free was never recorded. */
static G_GNUC_NO_INLINE void release_missed(void *tally, uint64_t address, struct block block) {
    release_block(tally, address, block);
}

static void release_mapping(void *context, const struct mapping_part *part) {
    struct tally *tally = context;
    reduce_held(tally, part->site, (struct amount){-part->size, part->count_change});
    end_lifetime(tally, part->site, part->born, (struct amount){part->size, part->is_last});
}

static ALWAYS_INLINE void count_allocation(struct tally *tally, const struct event *event,
                                           struct amount amount, int64_t live_count) {
    struct site_total *held =
        add_held(tally, event->site, (struct amount){amount.value, live_count});
    amount_add(&held->allocated, amount);
    tally->allocated_bytes += amount.value;
    sizes_add(&tally->sizes, event->size, amount.count);
}

static ALWAYS_INLINE void count_temporary(struct tally *tally, const struct event *allocation) {
    amount_add(&tally->totals.rare.items[allocation->site].temporary,
               (struct amount){allocation->size, 1});
    tally->temporary_bytes += allocation->size;
}

static ALWAYS_INLINE void count_release(struct tally *tally, const struct event *event,
                                        bool by_size) {
    const struct event *allocation = recent_find(&tally->recent, event, by_size);
    if (allocation)
        count_temporary(tally, allocation);
    if (tally->options.rules.temporary_means_at_once)
        recent_forget_newest(&tally->recent);
    tally->frees++;
}

static ALWAYS_INLINE void allocate(struct tally *tally, const struct event *event,
                                   struct home home) {
    uint64_t *content = blocks_claim(&tally->blocks, home, event->address);
    if (G_UNLIKELY(*content))
        release_missed(tally, event->address, blocks_take(&tally->blocks, content));
    blocks_put(&tally->blocks, content,
               (struct block){event->size, event->site, (uint32_t)tally->clock.snapshots});
    struct amount amount = weigh(tally, event->size, event->address);
    count_allocation(tally, event, amount, amount.count);
    recent_add(&tally->recent, event);
}

static ALWAYS_INLINE void deallocate(struct tally *tally, const struct event *event,
                                     struct home home) {
    uint64_t *content = blocks_find(&tally->blocks, home, event->address);
    if (G_LIKELY(*content))
        tally->frees +=
            release_block(tally, event->address, blocks_take(&tally->blocks, content)) - 1;
    count_release(tally, event, false);
}

/* Unless it makes a peak or a high, such a block leaves no mark on what any site holds. */
static ALWAYS_INLINE void allocate_and_free(struct tally *tally, const struct event *event,
                                            struct home home) {
    uint64_t *content = blocks_find(&tally->blocks, home, event->address);
    if (G_UNLIKELY(*content))
        release_missed(tally, event->address, blocks_take(&tally->blocks, content));
    struct site_totals *totals = &tally->totals;
    struct amount block = {event->size, 1};
    if (site_totals_would_notice(totals, event->site, event->size) ||
        scope_peaks_would_notice(&tally->scopes, event->site, event->size)) {
        add_held(tally, event->site, block);
        reduce_held(tally, event->site, (struct amount){-event->size, -1});
    }
    amount_add(&totals->by_site.items[event->site].allocated, block);
    count_temporary(tally, event);
    tally->allocated_bytes += event->size;
    tally->frees++;
    sizes_add(&tally->sizes, event->size, 1);
    recent_add(&tally->recent, event);
}

/* True if the range had reservations, and no memory. */
static bool unmap(struct tally *tally, const struct event *event) {
    int64_t held_before = tally->totals.total;
    mappings_remove(&tally->mappings, event->address, (uint64_t)event->size, release_mapping,
                    tally);
    return reservations_take(&tally->reservations, event->address, (uint64_t)event->size)->count &&
           tally->totals.total == held_before;
}

/* The range must be free. */
static void add_mapping(struct tally *tally, const struct event *event) {
    if (event->size)
        mappings_add(&tally->mappings, event->address, event->size, event->site,
                     (uint32_t)tally->clock.snapshots);
    count_allocation(tally, event, (struct amount){event->size, 1}, event->size != 0);
    recent_add(&tally->recent, event);
    recent_keep(&tally->recent);
}

static void map(struct tally *tally, const struct event *event) {
    struct event clipped = *event;
    clipped.size = (int64_t)MIN((uint64_t)event->size, UINT64_MAX - event->address);
    unmap(tally, &clipped); /* MAP_FIXED replaces what was there */
    add_mapping(tally, &clipped);
}

static void reserve(struct tally *tally, const struct event *event) {
    unmap(tally, event);
    reservations_add(&tally->reservations, event->address, event->size);
}

static void commit(struct tally *tally, const struct event *event) {
    const extent_array *taken =
        reservations_take(&tally->reservations, event->address, (uint64_t)event->size);
    for (size_t i = 0; i < taken->count; i++) {
        struct event part = {.kind = EVENT_MAP,
                             .address = taken->items[i].address,
                             .size = taken->items[i].size,
                             .site = event->site};
        add_mapping(tally, &part);
    }
}

struct decommitted {
    struct tally *tally;
    struct extent span; /* from the first part to the last */
};

static void decommit_part(void *context, const struct mapping_part *part) {
    struct decommitted *parts = context;
    release_mapping(parts->tally, part);
    parts->span.address = parts->span.size ? parts->span.address : part->address;
    parts->span.size = (int64_t)(part->address - parts->span.address) + part->size;
}

/* The range may be inside a block or a binary, which a later commit must not count again. */
static void decommit(struct tally *tally, const struct event *event) {
    struct decommitted parts = {.tally = tally};
    mappings_remove(&tally->mappings, event->address, (uint64_t)event->size, decommit_part, &parts);
    reserve(tally, &(struct event){.address = parts.span.address, .size = parts.span.size});
}

static void release_all(struct tally *tally) {
    blocks_drain(&tally->blocks, release_missed, tally);
    mappings_remove(&tally->mappings, 0, UINT64_MAX, release_mapping, tally);
    reservations_free(&tally->reservations);
    tally->reservations = (struct reservations){0};
}

static void end_layer(void *tally, uint32_t site, uint32_t born, struct amount amount) {
    end_lifetime(tally, site, born, amount);
}

static void change_level(struct tally *tally, const struct event *event) {
    struct amount change = {event->value, event->count};
    if (change.value > 0)
        add_held(tally, event->site, change);
    else
        reduce_held(tally, event->site, change);
    layers_change(&tally->layers, event->site, (uint32_t)tally->clock.snapshots, change, end_layer,
                  tally);
}

static void close_epoch(struct tally *tally, int64_t snapshots) {
    struct site_totals *totals = &tally->totals;
    int64_t number = clock_close(&tally->clock, snapshots, totals->total + tally->stated_heap,
                                 site_totals_epoch_peak(totals) + tally->stated_peak);
    tally->stated_peak = tally->stated_heap;
    site_totals_close_epoch(totals, &tally->packer, number);
    sums_flush(&tally->lifetimes, &tally->packer,
               (struct entry_key){ENTRY_LIFETIME, METRIC_ID_HEAP, number});
    samples_close_epoch(&tally->samples, &tally->packer, number);
}

static G_GNUC_NO_INLINE void take_uncommon(struct tally *tally, const struct event *event) {
    switch (event->kind) {
    case EVENT_MAP:
        map(tally, event);
        break;
    case EVENT_RESERVE:
        reserve(tally, event);
        break;
    case EVENT_REMAP:
        (tally->unmapped_reservation ? reserve : map)(tally, event);
        break;
    case EVENT_COMMIT:
        commit(tally, event);
        break;
    case EVENT_DECOMMIT:
        decommit(tally, event);
        break;
    case EVENT_UNMAP:
        tally->unmapped_reservation = unmap(tally, event);
        if (event->address && !tally->unmapped_reservation)
            count_release(tally, event, true);
        break;
    case EVENT_THREAD:
        recent_switch(&tally->recent, event->thread);
        break;
    case EVENT_EXEC:
        release_all(tally);
        break;
    case EVENT_CHANGE:
        change_level(tally, event);
        break;
    case EVENT_SAMPLING:
        tally->sample_bytes = event->size;
        break;
    case EVENT_LENGTH:
        tally->clock.stated_ns = event->time_ns;
        break;
    case EVENT_HEAP_SIZE:
        tally->stated_heap = event->size;
        tally->stated_peak = MAX(tally->stated_peak, event->size);
        break;
    case EVENT_SNAPSHOT:
        if (clock_snapshot(&tally->clock, event->time_ns, event->size))
            close_epoch(tally, tally->clock.snapshots - 1);
        break;
    default:
        samples_add(&tally->samples, event);
    }
}

/* Works out where each event's block is, and starts fetching it and the site's account. */
static ALWAYS_INLINE void look_ahead(struct tally *tally, const struct event *events, size_t count,
                                     struct home *homes) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch((const void *)((uintptr_t)&events[i] + EVENTS_AHEAD_BYTES));
        if (G_UNLIKELY(!blocks_know(&tally->blocks, events[i].address)) &&
            events[i].kind == EVENT_ALLOCATE)
            blocks_expect(&tally->blocks, events[i].address, events[i].size);
        homes[i] = blocks_home(&tally->blocks, events[i].address);
    }
    const struct site_totals *totals = &tally->totals;
    for (size_t i = 0; totals->by_site.count > CACHED_SITES && i < count; i++) {
        if (events[i].site < totals->by_site.count) {
            __builtin_prefetch(&totals->by_site.items[events[i].site]);
            __builtin_prefetch(&totals->by_site.items[events[i].site].peak_seen);
            __builtin_prefetch(&totals->rare.items[events[i].site].temporary);
            if (tally->scopes.is_active)
                __builtin_prefetch(&tally->scopes.in_threads.items[events[i].site]);
        }
    }
}

static ALWAYS_INLINE void take(struct tally *tally, const struct event *event, struct home home) {
    if (event->kind == EVENT_ALLOCATE)
        allocate(tally, event, home);
    else if (G_LIKELY(event->kind == EVENT_FREE))
        deallocate(tally, event, home);
    else if (event->kind == EVENT_TEMPORARY)
        allocate_and_free(tally, event, home);
    else
        take_uncommon(tally, event);
}

void tally_add_scopes(struct tally *tally, const id_array *list) {
    scope_peaks_add_sites(&tally->scopes, list, &tally->totals, &tally->clock);
}

void tally_events(struct tally *tally, const struct event *events, size_t count,
                  size_t site_count) {
    site_totals_add_sites(&tally->totals, site_count);
    blocks_reserve(&tally->blocks, count);
    struct home homes[2][STRIDE];
    look_ahead(tally, events, MIN(count, STRIDE), homes[0]);
    for (size_t first = 0, side = 0; first < count; first += STRIDE, side ^= 1) {
        size_t end = MIN(first + STRIDE, count);
        look_ahead(tally, events + end, MIN(count - end, STRIDE), homes[side ^ 1]);
        const struct home *home = homes[side];
        for (const struct event *event = events + first; event < events + end; event++)
            take(tally, event, *home++);
    }
    recent_keep(&tally->recent);
}

const char *tally_overflow(const struct tally *tally) {
    if (MAX(tally->allocated_bytes, tally->temporary_bytes) > INT64_MAX / 2)
        return "more than the limit of 4 EB was allocated";
    return tally->clock.snapshots > MOST_SNAPSHOTS ? "more than the limit of 2 billion snapshots"
                                                   : NULL;
}

static void add_survivor(void *context, uint32_t site, uint32_t born, struct amount amount) {
    struct tally *tally = context;
    sums_add(&tally->lifetimes, (struct sum_key){site, (uint32_t)clock_number(&tally->clock, born)},
             amount);
}

static void add_surviving_mapping(void *context, const struct mapping_part *part) {
    add_survivor(context, part->site, part->born, (struct amount){part->size, part->is_last});
}

static void add_surviving_block(void *tally, uint64_t address, struct block block) {
    add_survivor(tally, block.site, block.born, weigh(tally, block.size, address));
}

static void write_survivors(struct tally *tally) {
    blocks_drain(&tally->blocks, add_surviving_block, tally);
    blocks_free(&tally->blocks);
    mappings_remove(&tally->mappings, 0, UINT64_MAX, add_surviving_mapping, tally);
    layers_drain(&tally->layers, add_survivor, tally);
    sums_flush(&tally->lifetimes, &tally->packer,
               (struct entry_key){ENTRY_LIFETIME, METRIC_ID_HEAP, NO_EPOCH});
}

static void write_heap(struct tally *tally, bool is_stated) {
    fact_list *facts = &tally->store->facts;
    int64_t allocations = 0;
    for (size_t i = 0; i < tally->totals.by_site.count; i++)
        allocations += tally->totals.by_site.items[i].allocated.count;
    facts_add_int(facts, FACT_PEAK_BYTES, tally->totals.run_peak);
    facts_add_int(facts, FACT_LEAKED_BYTES, tally->totals.total);
    if (is_stated) {
        facts_add_int(facts, FACT_STATED_HEAP, 1);
    } else {
        facts_add_int(facts, FACT_ALLOCATIONS, allocations);
        facts_add_int(facts, FACT_ALLOCATED_BYTES, tally->allocated_bytes);
        facts_add_int(facts, FACT_FREES, tally->frees);
    }
    facts_add_int(facts, FACT_HIGH_SLACK_BYTES, site_totals_high_slack(&tally->totals));
    write_survivors(tally);
    site_totals_write_totals(&tally->totals, &tally->packer, !tally->sample_bytes);
    packer_flush(&tally->packer);
    sizes_write(&tally->sizes, tally->store);
}

void tally_finish(struct tally *tally, struct capture *capture) {
    fact_list *facts = &tally->store->facts;
    struct clock *clock = &tally->clock;
    if (capture->evenly_timed)
        clock_stretch(clock, capture->duration_ns);
    clock->open.end_ns = MAX(clock->open.end_ns, capture->duration_ns);
    close_epoch(tally, clock->snapshots);
    facts_add_int(facts, FACT_DURATION_NS, clock->open.end_ns);
    facts_add_int(facts, FACT_SNAPSHOTS_SEEN, clock->snapshots);
    facts_add_int(facts, FACT_STRIDE_BITS, clock->stride_bits);
    if (capture->traces_heap)
        write_heap(tally, capture->states_heap);
    held_add_sites(capture);
    held_write_changes(capture, clock, &tally->samples, &tally->packer);
    samples_write_totals(&tally->samples, &tally->packer);

    id_array timed_metrics = {0};
    for (uint32_t i = 0; i < capture->metrics.count; i++) {
        const struct capture_metric *metric = &capture->metrics.items[i];
        if (metric->timed)
            array_push(&timed_metrics, METRIC_ID_FIRST_SAMPLED + i);
        const char *name = names_text(&capture->catalog.names, metric->name);
        enum range_rule rule =
            metric_row(name, names_text(&capture->catalog.names, metric->unit))->rule;
        if (rule == RULE_PEAK || rule == RULE_SURVIVORS)
            facts_add_int(facts, rule == RULE_PEAK ? FACT_PEAK_BYTES : FACT_LEAKED_BYTES,
                          samples_total(&tally->samples, i));
    }
    thinning_finish(&(struct thinning){.clock = clock,
                                       .sql = &tally->store->sql,
                                       .packer = &tally->packer,
                                       .site_count = capture->sites.count,
                                       .timed_metrics = &timed_metrics,
                                       .peak_margin = tally->totals.margin});
    array_free(&timed_metrics);
    size_t levels = scope_peaks_write(&tally->scopes, &tally->totals, clock, &tally->packer);
    if (levels)
        facts_add_int(facts, FACT_SCOPE_LEVELS, (int64_t)levels);
}
