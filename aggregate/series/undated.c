#include "aggregate/series/undated.h"

#include "base/quantity.h"
#include "model/limits.h"

/* Files that are closer than this on average have the times at which they were copied. */
#define LEAST_MEAN_GAP_NS (2 * NS_PER_MS)

static const char *fact_of(const struct dump *dump, const char *name) {
    return facts_text(dump->process->facts, name);
}

static const char *space_of(const struct process *process) {
    return facts_text(process->facts, FACT_ADDRESS_SPACE);
}

static int best_known_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct process *a = *(const struct process *const *)left;
    const struct process *b = *(const struct process *const *)right;
    int order = ORDER(b->pid != 0, a->pid != 0);
    return order ? order : ORDER(strlen(space_of(b)), strlen(space_of(a)));
}

/* A dump that was renamed has no pid, and one that is cut short has less of its address space. A
 * fork has its parent's, and only the pid tells the two apart. */
static bool may_be_of(const struct process *dump, const struct process *known) {
    if (dump->pid && dump->pid != known->pid)
        return false;
    if (!*space_of(dump))
        return dump->pid != 0;
    return g_str_has_prefix(space_of(known), space_of(dump)) &&
           g_str_equal(facts_text(known->facts, FACT_COMMAND),
                       facts_text(dump->facts, FACT_COMMAND));
}

/* A process uses each number once. */
static bool has_number_of(const struct chain *chain, const struct process *dump) {
    const char *number = facts_text(dump->facts, FACT_DUMP_NUMBER);
    for (size_t i = 0; *number && i < chain->dumps.count; i++)
        if (g_str_equal(number, fact_of(&chain->dumps.items[i], FACT_DUMP_NUMBER)))
            return true;
    return false;
}

static bool are_neighbours(const struct process *a, const struct process *b) {
    g_autofree char *first = g_path_get_dirname(a->path), *second = g_path_get_dirname(b->path);
    return g_str_equal(first, second);
}

/* The chain from `first` on that the dump belongs to, or NULL. Of several, the one in its folder.
 */
static struct chain *chain_of(const chain_array *chains, size_t first, const struct process *dump) {
    struct chain *found = NULL;
    for (size_t i = first; i < chains->count; i++) {
        const struct process *known = chains->items[i].dumps.items[0].process;
        if (may_be_of(dump, known) && !has_number_of(&chains->items[i], dump) &&
            (!found || are_neighbours(dump, known)))
            found = &chains->items[i];
    }
    return found;
}

static int by_number(const void *a, const void *b, void *unused) {
    (void)unused;
    return strverscmp(fact_of(a, FACT_DUMP_NUMBER), fact_of(b, FACT_DUMP_NUMBER));
}

static int by_name(const void *a, const void *b, void *unused) {
    (void)unused;
    return strverscmp(((const struct dump *)a)->process->path,
                      ((const struct dump *)b)->process->path);
}

static int by_time(const void *a, const void *b, void *unused) {
    int order = ORDER(((const struct dump *)a)->time_ns, ((const struct dump *)b)->time_ns);
    return order ? order : by_name(a, b, unused);
}

static bool has_own_times(const struct chain *chain) {
    const struct dump *dumps = chain->dumps.items;
    for (size_t i = 1; i < chain->dumps.count; i++)
        if (dumps[i].time_ns < dumps[i - 1].time_ns)
            return false;
    return dumps[0].time_ns > 0 && array_last(&chain->dumps).time_ns - dumps[0].time_ns >=
                                       (int64_t)(chain->dumps.count - 1) * LEAST_MEAN_GAP_NS;
}

static void put_in_order(struct chain *chain) {
    array_sort(&chain->dumps, by_time, NULL);
    bool are_numbered = true, are_alphabetical = true; /* as a shell hands them to cp: 1, 10, 2 */
    for (size_t i = 0; i < chain->dumps.count; i++) {
        const struct dump *dump = &chain->dumps.items[i];
        are_numbered = are_numbered && *fact_of(dump, FACT_DUMP_NUMBER);
        are_alphabetical =
            are_alphabetical && (!i || strcmp(dump[-1].process->path, dump->process->path) < 0);
    }
    if (are_numbered)
        array_sort(&chain->dumps, by_number, NULL);
    else if (are_alphabetical || !has_own_times(chain))
        array_sort(&chain->dumps, by_name, NULL);
    chain->start_ns = has_own_times(chain) ? chain->dumps.items[0].time_ns : 0;
    for (size_t i = 0; !chain->start_ns && i < chain->dumps.count; i++)
        chain->dumps.items[i].time_ns = (int64_t)i * NS_PER_SECOND;
}

void undated_link(const struct process **dumps, size_t count, chain_array *chains) {
    size_t first = chains->count;
    array_sort_items(dumps, count, sizeof(const struct process *), best_known_first, NULL);
    for (size_t i = 0; i < count; i++) {
        struct chain *chain = chain_of(chains, first, dumps[i]);
        if (!chain) {
            array_push(chains, (struct chain){0});
            chain = &array_last(chains);
        }
        int64_t written_ns = facts_int(dumps[i]->facts, FACT_CAPTURE_MTIME_NS);
        array_push(&chain->dumps, (struct dump){dumps[i], CLAMP(written_ns, 0, LIMIT_TIME_NS)});
    }
    for (size_t i = first; i < chains->count; i++)
        put_in_order(&chains->items[i]);
}
