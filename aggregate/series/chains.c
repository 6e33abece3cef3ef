#include "aggregate/series/chains.h"

#include "aggregate/series/undated.h"
#include "model/limits.h"

struct dated {
    struct dump dump;
    char *writer; /* the same for all dumps of one process, and maybe for its replicas */
};

/* What the dumps say was allocated, by stacks that all of them share. */
struct counters {
    const struct profile *profile;
    const struct metric *metric; /* NULL if no dump says */
    int64_t *by_site;
    uint32_t *shared_stack; /* for each of the profile's stacks */
    int64_t *balance;       /* by shared stack; all zeros between comparisons */
};

static const struct metric *own_metric(const struct profile *profile, const struct process *process,
                                       const char *name) {
    const struct metric *metric = profile_metric(profile, name);
    return metric && metric->is_restated && process_metric_id(process, metric) >= 0 ? metric : NULL;
}

const struct metric *chains_in_use(const struct profile *profile, const struct process *process) {
    if (process->traces_heap || facts_int(process->facts, FACT_NEGATIVE_VALUES))
        return NULL;
    const struct metric *ddtrace = own_metric(profile, process, METRIC_DDTRACE_IN_USE);
    /* With a duration, Go's types are the changes over that time, which add up. */
    return ddtrace || process->duration_ns ? ddtrace
                                           : own_metric(profile, process, METRIC_GO_IN_USE);
}

struct amount *chains_totals(const struct process *process, const struct metric *metric) {
    struct amount *amounts = memory_new(struct amount, process->site_count);
    int64_t id = process_metric_id(process, metric);
    if (id < 0)
        return amounts;
    struct entry_reader rows =
        entries_open(&process->entries, (struct entry_key){ENTRY_TOTAL, id, NO_EPOCH}, 0);
    while (entries_next(&rows))
        for (size_t i = 0; i < rows.count; i++)
            amount_add(&amounts[rows.items[i].site], rows.items[i].amount);
    entries_close(&rows);
    return amounts;
}

/* ddtrace calls its files PREFIX.PID.NUMBER, and has no other trace of the process in them. */
static char *ddtrace_writer(const struct process *process) {
    g_auto(GStrv) parts =
        g_regex_split_simple("^(.*\\.[0-9]+)\\.[0-9]+(?:\\.[a-z][^/]*)?$",
                             facts_text(process->facts, FACT_CAPTURE_NAME), G_REGEX_RAW, 0);
    g_autofree char *folder = g_path_get_dirname(process->path);
    return g_strv_length(parts) > 1 ? g_build_filename(folder, parts[1], NULL) : NULL;
}

/* NULL if the dump has nothing to know its process by. */
static char *writer_of(const struct profile *profile, const struct process *process) {
    if (own_metric(profile, process, METRIC_DDTRACE_IN_USE))
        return ddtrace_writer(process);
    const char *command = facts_text(process->facts, FACT_COMMAND);
    if (!*command && !own_metric(profile, process, METRIC_GO_ALLOCATED))
        return NULL;
    return g_strconcat(command, "\n", facts_text(process->facts, FACT_ADDRESS_SPACE), NULL);
}

static int by_writer_and_time(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct dated *a = left, *b = right;
    int order = g_strcmp0(a->writer, b->writer);
    return order ? order : ORDER(a->dump.time_ns, b->dump.time_ns);
}

static struct counters counters_read(const struct profile *profile) {
    struct counters counters = {profile, .metric = profile_metric(profile, METRIC_GO_ALLOCATED)};
    if (!counters.metric)
        return counters;
    const stack_table *stacks = &profile->catalog.stacks;
    counters.shared_stack = memory_new(uint32_t, stacks->count);
    stack_table shared = {0};
    stacks_init(&shared);
    for (size_t i = 1; i < stacks->count; i++)
        counters.shared_stack[i] = stacks_push(
            &shared, counters.shared_stack[stacks->items[i].parent], stacks->items[i].frame);
    counters.balance = memory_new(int64_t, shared.count);
    stacks_free(&shared);
    counters.by_site = memory_new(int64_t, profile->sites.count);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        g_autofree struct amount *totals = chains_totals(process, counters.metric);
        for (size_t site = 0; site < process->site_count; site++)
            counters.by_site[process->first_site + site] = totals[site].value;
    }
    return counters;
}

/* Adds a dump's counters to the balance, or takes them off. Gives the lowest balance that left. */
static int64_t counters_add(struct counters *counters, const struct process *process, int sign) {
    int64_t lowest = 0;
    for (size_t i = 0; counters->metric && i < process->site_count; i++) {
        size_t site = process->first_site + i;
        uint32_t stack = counters->shared_stack[counters->profile->sites.items[site].stack];
        counters->balance[stack] += sign * counters->by_site[site];
        lowest = MIN(lowest, counters->balance[stack]);
    }
    return lowest;
}

/* Within one process, what a stack has allocated never falls. Between replicas, some stack's does.
 */
static bool continues(struct counters *counters, struct dump earlier, struct dump later) {
    if (earlier.time_ns == later.time_ns)
        return false;
    counters_add(counters, later.process, 1);
    bool fell = counters_add(counters, earlier.process, -1) < 0;
    counters_add(counters, earlier.process, 1);
    counters_add(counters, later.process, -1);
    return !fell;
}

/* Of the chains from `first` on that the dump could continue, the one that ends latest; or NULL. */
static struct chain *chain_before(struct counters *counters, const chain_array *chains,
                                  size_t first, struct dump dump) {
    struct chain *found = NULL;
    for (size_t i = first; i < chains->count; i++) {
        struct dump last = array_last(&chains->items[i].dumps);
        if ((!found || last.time_ns >= array_last(&found->dumps).time_ns) &&
            continues(counters, last, dump))
            found = &chains->items[i];
    }
    return found;
}

static int64_t start_of(const struct process *process) {
    int64_t start_ns = facts_int(process->facts, FACT_START_NS);
    return start_ns > 0 && start_ns < LIMIT_TIME_NS - process->duration_ns ? start_ns : 0;
}

static void link_dated(const struct profile *profile, const struct dated *dumps, size_t count,
                       chain_array *chains) {
    struct counters counters = count > 1 ? counters_read(profile) : (struct counters){0};
    for (size_t i = 0, first = 0; i < count; i++) {
        if (i == 0 || !dumps[i].writer || g_strcmp0(dumps[i].writer, dumps[i - 1].writer))
            first = chains->count;
        struct chain *chain = chain_before(&counters, chains, first, dumps[i].dump);
        if (!chain) {
            array_push(chains, (struct chain){.start_ns = start_of(dumps[i].dump.process)});
            chain = &array_last(chains);
        }
        array_push(&chain->dumps, dumps[i].dump);
    }
    g_free(counters.by_site);
    g_free(counters.shared_stack);
    g_free(counters.balance);
}

chain_array chains_find(const struct profile *profile) {
    chain_array chains = {0};
    ARRAY(struct dated) dated = {0};
    ARRAY(const struct process *) undated = {0};
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        int64_t start_ns = start_of(process);
        if (!chains_in_use(profile, process))
            continue;
        if (facts_int(process->facts, FACT_UNDATED_DUMP))
            array_push(&undated, process);
        else
            array_push(&dated, (struct dated){{process, start_ns + process->duration_ns},
                                              start_ns ? writer_of(profile, process) : NULL});
    }
    array_sort(&dated, by_writer_and_time, NULL);
    link_dated(profile, dated.items, dated.count, &chains);
    undated_link(undated.items, undated.count, &chains);
    for (size_t i = 0; i < dated.count; i++)
        g_free(dated.items[i].writer);
    array_free(&dated);
    array_free(&undated);
    return chains;
}

void chains_free(chain_array *chains) {
    for (size_t i = 0; i < chains->count; i++)
        array_free(&chains->items[i].dumps);
    array_free(chains);
}
