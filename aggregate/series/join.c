#include "aggregate/series/join.h"

#include "aggregate/pass/scope_peaks.h"
#include "aggregate/pass/tally.h"
#include "aggregate/series/chains.h"
#include "base/text.h"
#include "reader/levels.h"

#include <inttypes.h>
#include <xxhash.h>

enum { BATCH_EVENTS = 4 * SINK_LEAST_ROOM };

typedef ARRAY(struct amount) amount_array;

struct joiner {
    struct event_sink sink; /* first, so that the sink leads back here */
    struct event events[BATCH_EVENTS];
    struct tally *tally;
    struct scope_numbering numbering;
    id_array scopes;

    const struct profile *profile;
    struct capture capture;
    struct levels levels;
    /* The capture's ids for the profile's; 0 until one is needed. */
    uint32_t *frames, *stacks, *labels;
    id_array pending;
    amount_array *restated; /* for each of the profile's metrics, by site: the last dump's */
};

static void flush(struct event_sink *sink, size_t site_count) {
    struct joiner *joiner = (struct joiner *)sink;
    scope_numbering_describe(&joiner->numbering, &joiner->capture, &joiner->scopes);
    tally_add_scopes(joiner->tally, &joiner->scopes);
    tally_events(joiner->tally, joiner->events, (size_t)(sink->next - joiner->events), site_count);
    sink->next = joiner->events;
}

static uint32_t name_of(struct joiner *joiner, uint32_t name) {
    return names_intern(&joiner->capture.catalog.names, profile_name(joiner->profile, name));
}

static uint32_t frame_of(struct joiner *joiner, uint32_t id) {
    if (!joiner->frames[id]) {
        struct frame frame = joiner->profile->catalog.frames.items[id];
        frame.function = name_of(joiner, frame.function);
        frame.file = name_of(joiner, frame.file);
        frame.module = name_of(joiner, frame.module);
        joiner->frames[id] = catalog_frame(&joiner->capture.catalog, frame);
    }
    return joiner->frames[id];
}

static uint32_t stack_of(struct joiner *joiner, uint32_t id) {
    const struct stack *stacks = joiner->profile->catalog.stacks.items;
    for (uint32_t at = id; at && !joiner->stacks[at]; at = stacks[at].parent)
        array_push(&joiner->pending, at);
    while (joiner->pending.count) {
        uint32_t at = joiner->pending.items[--joiner->pending.count];
        joiner->stacks[at] =
            stacks_push(&joiner->capture.catalog.stacks, joiner->stacks[stacks[at].parent],
                        frame_of(joiner, stacks[at].frame));
    }
    return joiner->stacks[id];
}

static uint32_t labels_of(struct joiner *joiner, uint32_t id) {
    const struct label *labels = joiner->profile->labels.items;
    for (uint32_t at = id; at && !joiner->labels[at]; at = labels[at].parent)
        array_push(&joiner->pending, at);
    while (joiner->pending.count) {
        uint32_t at = joiner->pending.items[--joiner->pending.count];
        struct label label = {joiner->labels[labels[at].parent], name_of(joiner, labels[at].key),
                              name_of(joiner, labels[at].value), name_of(joiner, labels[at].unit)};
        joiner->labels[at] = capture_label(&joiner->capture, label);
    }
    return joiner->labels[id];
}

static uint32_t site_of(struct joiner *joiner, uint32_t id) {
    const struct profile *profile = joiner->profile;
    struct capture *capture = &joiner->capture;
    struct context context = *profile_context(profile, id);
    struct profile_thread thread = profile->threads.items[context.thread];
    context.thread = capture_named_thread(capture, thread.id, name_of(joiner, thread.name));
    context.labels = labels_of(joiner, context.labels);
    return capture_site(capture,
                        (struct capture_site){stack_of(joiner, profile->sites.items[id].stack),
                                              .context = capture_context(capture, context)});
}

/* Keeps one of the dumps' own metrics. One that each dump states anew moves by the difference. */
static void add_metric(struct joiner *joiner, const struct process *dump, const uint32_t *sites,
                       size_t index) {
    const struct metric *metric = &joiner->profile->metrics.items[index];
    struct capture *capture = &joiner->capture;
    uint16_t id = capture_metric(capture, metric->name, metric->unit, true);
    g_autofree struct amount *totals = chains_totals(dump, metric);
    g_autofree struct amount *now = memory_new(struct amount, capture->sites.count);
    for (size_t site = 0; site < dump->site_count; site++)
        amount_add(&now[sites[site]], totals[site]);
    amount_array *before = &joiner->restated[index];
    array_resize(before, capture->sites.count);
    for (uint32_t site = 0; site < capture->sites.count; site++) {
        struct amount change = amount_minus(now[site], before->items[site]);
        if (metric->is_restated)
            before->items[site] = now[site];
        if (!amount_is_zero(change))
            capture_emit(capture, (struct event){.kind = EVENT_TIMED_SAMPLE,
                                                 .site = site,
                                                 .metric = id,
                                                 .value = change.value,
                                                 .count = change.count});
    }
}

static void add_dump(struct joiner *joiner, const struct process *dump, int64_t time_ns) {
    const struct profile *profile = joiner->profile;
    g_autofree uint32_t *sites = memory_new(uint32_t, dump->site_count);
    g_autofree struct amount *in_use = chains_totals(dump, chains_in_use(profile, dump));
    for (uint32_t site = 0; site < dump->site_count; site++) {
        sites[site] = site_of(joiner, dump->first_site + site);
        levels_state(&joiner->levels, sites[site], in_use[site]);
    }
    levels_settle(&joiner->levels, time_ns);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        const struct metric *metric = &profile->metrics.items[i];
        bool is_heaps = metric->rule == RULE_PEAK || metric->is_unfreed; /* the pass makes those */
        if (!is_heaps && process_metric_id(dump, metric) >= 0)
            add_metric(joiner, dump, sites, i);
    }
}

/* The facts of the last dump that hold for the run too, and each warning of any dump once. */
static void inherit_facts(fact_list *facts, const struct chain *chain, const struct process *last) {
    static const char *const inherited[] = {FACT_FORMAT,        FACT_FORMAT_VERSION,
                                            FACT_COMMAND,       FACT_DEFAULT_METRIC,
                                            FACT_NATIVE,        FACT_STDLIB,
                                            FACT_PERIOD,        FACT_HIDES_SCAFFOLDING,
                                            FACT_PERIOD_TYPE,   FACT_PERIOD_UNIT,
                                            FACT_ADDRESS_SPACE, FACT_DECIMAL_THREADS,
                                            FACT_COMMENT,       FACT_PROGRAM,
                                            FACT_CAPTURE_NAME,  FACT_SYMBOL_OPTIONS,
                                            FACT_MISSING_IMAGE, FACT_CHANGED_IMAGE,
                                            FACT_NEWER_IMAGE,   FACT_STRIPPED_IMAGE,
                                            FACT_MAX_SNAPSHOTS, FACT_TEMPORARY_THRESHOLD,
                                            FACT_UNCOUNTED,     NULL};
    for (size_t i = 0; i < last->facts->count; i++) {
        const struct fact *fact = &last->facts->items[i];
        if (g_strv_contains(inherited, fact->name))
            facts_add(facts, fact->name, "%s", fact->value);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(names_hash, g_str_equal);
    for (size_t i = 0; i < chain->dumps.count; i++) {
        const fact_list *own = chain->dumps.items[i].process->facts;
        const char *warning;
        for (size_t next = 0; (warning = facts_next(own, FACT_WARNING, &next));)
            if (g_hash_table_add(seen, (void *)warning))
                facts_add(facts, FACT_WARNING, "%s", warning);
    }
}

static void add_facts(fact_list *facts, const struct chain *chain, const struct process *last) {
    inherit_facts(facts, chain, last);
    const struct process *worst = last;
    int64_t magnitude = 0, pid = 0;
    uint64_t hash = 0;
    for (size_t i = 0; i < chain->dumps.count; i++) {
        const struct process *dump = chain->dumps.items[i].process;
        const char *own_hash = facts_text(dump->facts, FACT_CAPTURE_HASH);
        hash = XXH3_64bits_withSeed(own_hash, strlen(own_hash), hash + (uint64_t)dump->pid);
        magnitude += facts_int(dump->facts, FACT_MAGNITUDE);
        pid = MAX(pid, dump->pid);
        worst = dump->ending > worst->ending ? dump : worst;
    }
    facts_add(facts, FACT_CAPTURE_HASH, "%016" PRIx64, hash);
    facts_add_int(facts, FACT_MAGNITUDE, magnitude);
    facts_add_int(facts, FACT_DUMPS, (int64_t)chain->dumps.count);
    facts_add(facts, FACT_ENDING, "%s", ending_names[worst->ending]);
    if (worst->ending != ENDING_COMPLETE)
        facts_add(facts, FACT_ENDING_DETAIL, "in %s%s, %s", text_basename(worst->path),
                  last->ending == ENDING_COMPLETE ? ", which is left out" : "",
                  facts_text(worst->facts, FACT_ENDING_DETAIL));
    if (pid)
        facts_add_int(facts, FACT_PID, pid);
    if (chain->start_ns)
        facts_add_int(facts, FACT_START_NS, chain->start_ns);
    else if (chain->dumps.count > 1) {
        facts_add_int(facts, FACT_MADE_UP_CLOCK, 1);
        facts_add(facts, FACT_WARNING,
                  "the files' times do not tell the dumps apart, so they are shown a second apart; "
                  "`cp -p`, `rsync -t` and `tar` keep the times");
    }
}

/* What a damaged dump lacks would seem to have been freed, so it counts only if none is whole.
 * Gives the last that counted. */
static const struct process *add_dumps(struct joiner *joiner, const struct chain *chain) {
    const struct process *last = NULL;
    for (size_t i = 0; i < chain->dumps.count; i++) {
        struct dump dump = chain->dumps.items[i];
        if (dump.process->ending == ENDING_COMPLETE || (!last && i + 1 == chain->dumps.count)) {
            add_dump(joiner, dump.process, dump.time_ns - chain->start_ns);
            last = dump.process;
        }
    }
    flush(&joiner->sink, joiner->capture.sites.count);
    return last;
}

static struct joiner *joiner_new(const struct profile *profile, int64_t most_snapshots,
                                 struct store *store) {
    struct joiner *joiner = memory_new(struct joiner, 1);
    joiner->sink = (struct event_sink){joiner->events, joiner->events + BATCH_EVENTS, flush};
    joiner->tally = tally_new(
        &(struct tally_options){most_snapshots, .rules = {.first_peak_wins = true}}, store);
    joiner->profile = profile;
    capture_init(&joiner->capture);
    joiner->capture.sink = &joiner->sink;
    levels_init(&joiner->levels, &joiner->capture);
    joiner->frames = memory_new(uint32_t, profile->catalog.frames.count);
    joiner->stacks = memory_new(uint32_t, profile->catalog.stacks.count);
    joiner->labels = memory_new(uint32_t, profile->labels.count);
    joiner->restated = memory_new(amount_array, profile->metrics.count);
    return joiner;
}

static void joiner_free(struct joiner *joiner) {
    for (size_t i = 0; i < joiner->profile->metrics.count; i++)
        array_free(&joiner->restated[i]);
    g_free(joiner->restated);
    g_free(joiner->frames);
    g_free(joiner->stacks);
    g_free(joiner->labels);
    array_free(&joiner->pending);
    array_free(&joiner->scopes);
    table_free(&joiner->numbering.scopes);
    levels_free(&joiner->levels);
    capture_free(&joiner->capture);
    g_free(joiner);
}

bool join_chain(const struct profile *profile, const struct chain *chain,
                const struct ingest_options *options, struct store *store, struct error *err) {
    if (!store_create(store, NULL, err))
        return false;
    struct joiner *joiner =
        joiner_new(profile, ingest_with_defaults(options).most_snapshots, store);
    const struct process *last = add_dumps(joiner, chain);
    tally_finish(joiner->tally, &joiner->capture);
    tally_free(joiner->tally);
    add_facts(&store->facts, chain, last);
    ingest_write_tables(store, &joiner->capture);
    joiner_free(joiner);
    return store_commit(store, err);
}
