#include "store/convert.h"

#include "model/scope.h"
#include "store/bulk.h"
#include "store/censuses.h"
#include "store/rows.h"
#include "store/stored.h"

/* The profile's ids of frames, stacks, threads, labels, contexts and sites become the store's. */
struct converter {
    struct store *store;
    struct bulk tables[ENTRY_KINDS], epochs, sizes;
    ARRAY(struct stored_metric) metrics; /* the rows of `metric` */
    int64_t next_metric_id;
    const struct process *process; /* being written */
    int64_t process_id, first_epoch, next_census;
    ARRAY(struct entry) entries; /* of one key */
};

static const struct {
    const char *name;
    size_t columns;
} entry_tables[ENTRY_KINDS] = {[ENTRY_TOTAL] = {"total", 4},
                               [ENTRY_CHANGE] = {"change", 5},
                               [ENTRY_RISE] = {"rise", 4},
                               [ENTRY_HIGH] = {"high", 4},
                               [ENTRY_SCOPE_PEAK] = {"scope_peak", 5},
                               [ENTRY_LIFETIME] = {"lifetime", 5}};

static void write_sites(struct store *store, const struct profile *profile) {
    struct sql *sql = &store->sql;
    const stack_table *stacks = &profile->catalog.stacks;
    rows_write_frames(sql, &profile->catalog,
                      stored_of(array_last(&profile->processes))->frame_count);
    struct bulk rows;
    bulk_open(&rows, sql, "stack", 3);
    for (uint32_t id = 0; id < stacks->count; id++)
        bulk_add(&rows, (int64_t[]){id, stacks->items[id].parent, stacks->items[id].frame});
    bulk_close(&rows);
    for (uint32_t id = 0; id < profile->threads.count; id++) {
        const struct profile_thread *thread = &profile->threads.items[id];
        STORE_ADD_ROW(store, "thread", value_integer(id), value_integer((int64_t)thread->id),
                      value_text(profile_name(profile, thread->name)),
                      value_integer(thread->process));
    }
    rows_write_labels(sql, &profile->catalog.names, profile->labels.items, profile->labels.count);
    rows_write_contexts(sql, profile->contexts.items, profile->contexts.count);
    bulk_open(&rows, sql, "site", 3);
    for (uint32_t id = 0; id < profile->sites.count; id++)
        bulk_add(&rows,
                 (int64_t[]){id, profile->sites.items[id].stack, profile->sites.items[id].context});
    bulk_close(&rows);
}

/* `key` has the ids that the new store uses. */
static void write_entry(struct converter *converter, struct entry_key key, struct entry entry) {
    const struct process *process = converter->process;
    struct bulk *table = &converter->tables[key.kind];
    int64_t site = process->first_site + entry.site;
    int64_t value = entry.amount.value, count = entry.amount.count;
    if (key.kind == ENTRY_TOTAL) {
        bulk_add(table, (int64_t[]){key.metric, site, value, count});
    } else if (key.kind == ENTRY_CHANGE || key.kind == ENTRY_SCOPE_PEAK) {
        bulk_add(table, (int64_t[]){key.metric, key.epoch, site, value, count});
    } else if (key.kind == ENTRY_LIFETIME) {
        int64_t born = sql_id(&stored_of(process)->store->sql, entry.born, process->epochs.count);
        bulk_add(table, (int64_t[]){key.epoch, site, converter->first_epoch + born, value, count});
    } else {
        bulk_add(table, (int64_t[]){key.epoch, site, value, count});
    }
}

static int by_site_and_birth(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct entry *a = left, *b = right;
    return a->site != b->site ? ORDER(a->site, b->site) : ORDER(a->born, b->born);
}

/* Writes the entries that were gathered in the order of the table's key, which makes each insert
 * an append. A packed store may have several for one key. */
static void flush_entries(struct converter *converter, struct entry_key key) {
    array_sort(&converter->entries, by_site_and_birth, NULL);
    const struct entry *entries = converter->entries.items;
    for (size_t i = 0, count = converter->entries.count; i < count;) {
        struct entry sum = entries[i];
        while (++i < count && by_site_and_birth(&sum, &entries[i], NULL) == 0)
            amount_add(&sum.amount, entries[i].amount);
        write_entry(converter, key, sum);
    }
    converter->entries.count = 0;
}

/* `from` selects the whole run (NO_EPOCH) or all epochs (0). */
static void copy_entries(struct converter *converter, struct entry_key from, int64_t metric_id) {
    const struct process *process = converter->process;
    struct entry_key key = {from.kind, metric_id, NO_EPOCH};
    struct entry_reader rows =
        entries_open(&process->entries, from, (int64_t)process->epochs.count - 1);
    while (!converter->store->sql.failed && entries_next(&rows)) {
        if (from.epoch != NO_EPOCH && converter->first_epoch + rows.epoch != key.epoch) {
            flush_entries(converter, key);
            key.epoch = converter->first_epoch + rows.epoch;
        }
        for (size_t i = 0; i < rows.count; i++)
            array_push(&converter->entries, rows.items[i]);
    }
    entries_close(&rows);
    flush_entries(converter, key);
}

/* The heap's metrics keep their ids. Processes share the row of any other that has the same name.
 */
static int64_t add_metric(struct converter *converter, struct stored_metric metric) {
    bool is_sampled = metric.id >= METRIC_ID_FIRST_SAMPLED;
    for (size_t i = 0; i < converter->metrics.count; i++) {
        const struct stored_metric *known = &converter->metrics.items[i];
        if (is_sampled ? known->id >= METRIC_ID_FIRST_SAMPLED && known->name == metric.name
                       : known->id == metric.id)
            return known->id;
    }
    metric.id = is_sampled ? converter->next_metric_id++ : metric.id;
    array_push(&converter->metrics, metric);
    STORE_ADD_ROW(converter->store, "metric", value_integer(metric.id), value_text(metric.name),
                  value_text(metric.unit));
    return metric.id;
}

static void copy_metrics(struct converter *converter) {
    const struct stored_process *stored = stored_of(converter->process);
    for (enum entry_kind kind = ENTRY_CHANGE; kind <= ENTRY_HIGH; kind++) {
        if (kind == ENTRY_LIFETIME)
            copy_entries(converter, (struct entry_key){kind, METRIC_ID_HEAP, NO_EPOCH},
                         METRIC_ID_HEAP);
        copy_entries(converter, (struct entry_key){kind, METRIC_ID_HEAP, 0}, METRIC_ID_HEAP);
    }
    int64_t levels =
        MIN(facts_int(converter->process->facts, FACT_SCOPE_LEVELS), SCOPE_MOST_LEVELS);
    for (int64_t level = 0; level < levels; level++)
        copy_entries(converter, (struct entry_key){ENTRY_SCOPE_PEAK, level, 0}, level);
    for (size_t i = 0; i < stored->metrics.count; i++) {
        struct stored_metric metric = stored->metrics.items[i];
        int64_t id = add_metric(converter, metric);
        STORE_ADD_ROW(converter->store, "process_metric", value_integer(converter->process_id),
                      value_integer(id), value_text(timeline_kind_names[metric.timeline]));
        copy_entries(converter, (struct entry_key){ENTRY_TOTAL, metric.id, NO_EPOCH}, id);
        copy_entries(converter, (struct entry_key){ENTRY_CHANGE, metric.id, 0}, id);
    }
}

static void copy_epochs_and_sizes(struct converter *converter) {
    epoch_array epochs = {0};
    stored_read_epochs(stored_of(converter->process), &epochs);
    for (uint32_t i = 0; i < epochs.count; i++) {
        const struct epoch *epoch = &epochs.items[i];
        bulk_add(&converter->epochs,
                 (int64_t[]){converter->first_epoch + i, epoch->end_ns, epoch->heap_bytes,
                             epoch->peak_bytes, epoch->rss_bytes, converter->process_id});
    }
    array_free(&epochs);
    size_array sizes = {0};
    entries_read_sizes(&converter->process->entries, &sizes);
    for (size_t i = 0; i < sizes.count; i++)
        bulk_add(&converter->sizes,
                 (int64_t[]){converter->process_id, sizes.items[i].bytes, sizes.items[i].count});
    array_free(&sizes);
}

static void copy_censuses(struct converter *converter) {
    const struct process *process = converter->process;
    struct names types;
    census_rows rows = {0};
    names_init(&types);
    for (size_t i = 0; i < process->censuses.count; i++) {
        int64_t id = converter->next_census++;
        censuses_write(converter->store, id, converter->process_id, &process->censuses.items[i]);
        census_read(process, i, &types, &rows);
        for (size_t row = 0; row < rows.count; row++)
            censuses_write_row(converter->store, id, &rows.items[row], &types);
    }
    array_free(&rows);
    names_free(&types);
}

static void copy_process(struct converter *converter, const struct process *process) {
    struct value id = value_integer(converter->process_id);
    converter->process = process;
    STORE_ADD_ROW(converter->store, "process", id, value_text(process->path),
                  value_integer(process->offset_ns), value_text(ending_names[process->ending]));
    for (size_t i = 0; i < process->facts->count; i++)
        STORE_ADD_ROW(converter->store, "fact", id, value_text(process->facts->items[i].name),
                      value_text(process->facts->items[i].value));
    copy_epochs_and_sizes(converter);
    copy_metrics(converter);
    copy_censuses(converter);
    converter->process_id++;
    converter->first_epoch += (int64_t)process->epochs.count;
}

bool convert_profile(const struct profile *profile, struct store *store, struct error *err) {
    g_autofree struct converter *converter = memory_new(struct converter, 1);
    converter->store = store;
    converter->next_metric_id = METRIC_ID_FIRST_SAMPLED;
    write_sites(store, profile);
    add_metric(converter, (struct stored_metric){METRIC_ID_HEAP, "heap", "bytes", TIMELINE_HEAP});
    bulk_open(&converter->epochs, &store->sql, "epoch", 6);
    bulk_open(&converter->sizes, &store->sql, "size", 3);
    for (size_t kind = 0; kind < ENTRY_KINDS; kind++)
        bulk_open(&converter->tables[kind], &store->sql, entry_tables[kind].name,
                  entry_tables[kind].columns);
    converter->tables[ENTRY_LIFETIME].first_may_be_null = true; /* NO_EPOCH: never freed */
    for (size_t i = 0; i < profile->processes.count; i++)
        copy_process(converter, profile->processes.items[i]);
    for (size_t kind = 0; kind < ENTRY_KINDS; kind++)
        bulk_close(&converter->tables[kind]);
    bulk_close(&converter->epochs);
    bulk_close(&converter->sizes);
    array_free(&converter->metrics);
    array_free(&converter->entries);
    return profile_check(profile, err) && sql_check(&store->sql, err);
}
