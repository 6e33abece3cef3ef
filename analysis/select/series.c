#include "analysis/select/series.h"

#include "analysis/select/amounts.h"

struct dump {
    struct process *process;
    char *writer; /* the same for all dumps of one process, and maybe for its replicas */
    int64_t time_ns;
};

/* What the dumps say was allocated, by stacks that all of them share. */
struct counters {
    const struct profile *profile;
    struct amount *by_site; /* NULL if no dump says */
    uint32_t *shared_stack; /* for each of the profile's stacks */
    int64_t *balance;       /* by shared stack; all zeros between comparisons */
};

static bool has_metric(const struct profile *profile, const struct process *process,
                       const char *name) {
    const struct metric *metric = profile_metric(profile, name);
    return metric && process_metric_id(process, metric) >= 0;
}

/* ddtrace calls its files PREFIX.PID.NUMBER, and has no other trace of the process in them. */
static char *ddtrace_writer(const struct process *process) {
    g_auto(GStrv) parts =
        g_regex_split_simple("^(.*\\.[0-9]+)\\.[0-9]+(?:\\.[a-z][^/]*)?$",
                             facts_text(process->facts, FACT_CAPTURE_NAME), G_REGEX_RAW, 0);
    g_autofree char *folder = g_path_get_dirname(process->path);
    return g_strv_length(parts) > 1 ? g_build_filename(folder, parts[1], NULL) : NULL;
}

/* NULL if it is no dump, or has nothing to know its process by. With a duration, Go's types are the
 * changes over that time, which do add up. */
static char *writer_of(const struct profile *profile, const struct process *process) {
    if (has_metric(profile, process, METRIC_DDTRACE_IN_USE))
        return ddtrace_writer(process);
    const char *command = facts_text(process->facts, FACT_COMMAND);
    if (!has_metric(profile, process, METRIC_GO_IN_USE) || process->duration_ns ||
        facts_int(process->facts, FACT_NEGATIVE_VALUES) ||
        (!*command && !has_metric(profile, process, METRIC_GO_ALLOCATED)))
        return NULL;
    return g_strconcat(command, "\n", facts_text(process->facts, FACT_ADDRESS_SPACE), NULL);
}

static int by_writer_and_time(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct dump *a = left, *b = right;
    int order = strcmp(a->writer, b->writer);
    return order ? order : ORDER(a->time_ns, b->time_ns);
}

static struct counters counters_read(const struct profile *profile) {
    struct selection selection = {.profile = profile,
                                  .metric = profile_metric(profile, METRIC_GO_ALLOCATED),
                                  .range = ticks_all(profile)};
    if (!selection.metric)
        return (struct counters){0};
    const stack_table *stacks = &profile->catalog.stacks;
    uint32_t *shared_stack = memory_new(uint32_t, stacks->count);
    stack_table shared = {0};
    stacks_init(&shared);
    for (size_t i = 1; i < stacks->count; i++)
        shared_stack[i] =
            stacks_push(&shared, shared_stack[stacks->items[i].parent], stacks->items[i].frame);
    struct counters counters = {profile, selection_amounts(&selection), shared_stack,
                                memory_new(int64_t, shared.count)};
    stacks_free(&shared);
    return counters;
}

/* Adds a dump's counters to the balance, or takes them off. Gives the lowest balance that left. */
static int64_t counters_add(struct counters *counters, const struct process *process, int sign) {
    int64_t lowest = 0;
    for (size_t i = 0; counters->by_site && i < process->site_count; i++) {
        size_t site = process->first_site + i;
        uint32_t stack = counters->shared_stack[counters->profile->sites.items[site].stack];
        counters->balance[stack] += sign * counters->by_site[site].value;
        lowest = MIN(lowest, counters->balance[stack]);
    }
    return lowest;
}

/* Within one process, what a stack has allocated never falls. Between replicas, some stack's does.
 */
static bool continues(struct counters *counters, const struct dump *earlier,
                      const struct dump *later) {
    if (earlier->process->next_dump || earlier->time_ns == later->time_ns)
        return false;
    counters_add(counters, later->process, 1);
    bool fell = counters_add(counters, earlier->process, -1) < 0;
    counters_add(counters, earlier->process, 1);
    counters_add(counters, later->process, -1);
    return !fell;
}

void series_link(struct profile *profile) {
    ARRAY(struct dump) dumps = {0};
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct process *process = profile->processes.items[i];
        struct dump dump = {process, .time_ns = facts_int(process->facts, FACT_START_NS)};
        if (dump.time_ns && (dump.writer = writer_of(profile, process)))
            array_push(&dumps, dump);
    }
    array_sort(&dumps, by_writer_and_time, NULL);
    struct counters counters = dumps.count > 1 ? counters_read(profile) : (struct counters){0};
    for (size_t i = 1; i < dumps.count; i++) {
        const struct dump *later = &dumps.items[i];
        for (size_t j = i; j-- > 0 && g_str_equal(dumps.items[j].writer, later->writer);) {
            if (continues(&counters, &dumps.items[j], later)) {
                dumps.items[j].process->next_dump = later->process;
                break;
            }
        }
    }
    for (size_t i = 0; i < dumps.count; i++)
        g_free(dumps.items[i].writer);
    array_free(&dumps);
    g_free(counters.by_site);
    g_free(counters.shared_stack);
    g_free(counters.balance);
}
