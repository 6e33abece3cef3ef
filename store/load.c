#include "store/load.h"

#include "model/limits.h"
#include "store/pairs.h"
#include "store/stored.h"

/* A store's ids count from 0; these turn them into the profile's. */
struct loader {
    struct profile *profile;
    struct process *process;
    struct sql *sql;
    id_array frames;
    uint32_t stack_base, thread_base, label_base, context_base;
};

static uint32_t name_in(struct loader *loader, struct stmt *query, int column) {
    return names_intern(&loader->profile->catalog.names, stmt_text(query, column));
}

static uint32_t position_of(const char *text, const char *const *names, size_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (g_str_equal(text, names[i]))
            return i;
    return 0;
}

/* An id in a table whose row 0, the empty one, all processes share. */
static uint32_t chained_id(struct loader *loader, int64_t id, uint32_t base, size_t count) {
    return sql_id(loader->sql, id, count - base) ? base + (uint32_t)id : 0;
}

static void load_frames(struct loader *loader) {
    struct stmt query = stmt_prepare(loader->sql, "SELECT function, file, module, line, kind,"
                                                  " inlined FROM frame WHERE id > 0 ORDER BY id");
    array_push(&loader->frames, FRAME_NONE);
    while (stmt_next(&query)) {
        struct frame frame = {
            .line = (int32_t)stmt_int(&query, 3),
            .kind = (uint16_t)position_of(stmt_text(&query, 4), frame_kind_names, FRAME_KINDS),
            .flags = stmt_int(&query, 5) ? FRAME_INLINED : 0,
        };
        frame.function = name_in(loader, &query, 0);
        frame.file = name_in(loader, &query, 1);
        frame.module = name_in(loader, &query, 2);
        array_push(&loader->frames, catalog_frame(&loader->profile->catalog, frame));
    }
    stmt_finish(&query);
}

static void load_stacks(struct loader *loader) {
    stack_table *stacks = &loader->profile->catalog.stacks;
    loader->stack_base = (uint32_t)stacks->count - 1;
    struct pair_reader reader = pairs_open(loader->sql, "stack_block");
    while (pairs_next(&reader)) {
        for (size_t i = reader.blocks == 1; i < reader.pairs.count; i++) { /* not the empty one */
            struct pair pair = reader.pairs.items[i];
            struct stack stack = {
                chained_id(loader, pair.first, loader->stack_base, stacks->count),
                loader->frames.items[sql_id(loader->sql, pair.second, loader->frames.count)]};
            if (stack.frame == FRAME_NONE)
                sql_corrupt(loader->sql, "a stack has no frame");
            array_push(stacks, stack);
        }
    }
    pairs_close(&reader);
}

static void load_threads(struct loader *loader) {
    struct profile *profile = loader->profile;
    loader->thread_base = (uint32_t)profile->threads.count;
    struct stmt query = stmt_prepare(loader->sql, "SELECT tid, name FROM thread ORDER BY id");
    while (stmt_next(&query))
        array_push(&profile->threads,
                   (struct profile_thread){.process = (uint32_t)profile->processes.count - 1,
                                           .name = name_in(loader, &query, 1),
                                           .id = (uint64_t)stmt_int(&query, 0)});
    stmt_finish(&query);
}

static void load_labels(struct loader *loader) {
    struct profile *profile = loader->profile;
    loader->label_base = (uint32_t)profile->labels.count - 1;
    struct stmt query =
        stmt_prepare(loader->sql, "SELECT parent_id, key, value, unit FROM label ORDER BY id");
    while (stmt_next(&query)) {
        struct label label = {
            chained_id(loader, stmt_int(&query, 0), loader->label_base, profile->labels.count),
            name_in(loader, &query, 1), name_in(loader, &query, 2), name_in(loader, &query, 3)};
        array_push(&profile->labels, label);
    }
    stmt_finish(&query);
}

static void load_contexts(struct loader *loader) {
    struct profile *profile = loader->profile;
    loader->context_base = (uint32_t)profile->contexts.count;
    struct stmt query =
        stmt_prepare(loader->sql, "SELECT thread_id, allocator, label_id FROM context ORDER BY id");
    while (stmt_next(&query)) {
        struct context context = {
            loader->thread_base + sql_id(loader->sql, stmt_int(&query, 0),
                                         profile->threads.count - loader->thread_base),
            position_of(stmt_text(&query, 1), allocator_names, ALLOCATORS),
            chained_id(loader, stmt_int(&query, 2), loader->label_base, profile->labels.count)};
        array_push(&profile->contexts, context);
    }
    stmt_finish(&query);
}

static void load_sites(struct loader *loader) {
    struct profile *profile = loader->profile;
    size_t contexts = profile->contexts.count - loader->context_base;
    loader->process->first_site = (uint32_t)profile->sites.count;
    struct pair_reader reader = pairs_open(loader->sql, "site_block");
    while (pairs_next(&reader)) {
        for (size_t i = 0; i < reader.pairs.count; i++) {
            struct pair pair = reader.pairs.items[i];
            struct site site = {
                chained_id(loader, pair.first, loader->stack_base, profile->catalog.stacks.count),
                loader->context_base + sql_id(loader->sql, pair.second, contexts)};
            array_push(&profile->sites, site);
        }
    }
    pairs_close(&reader);
    loader->process->site_count = (uint32_t)profile->sites.count - loader->process->first_site;
}

static void load_epochs(struct loader *loader) {
    struct process *process = loader->process;
    struct stmt query = stmt_prepare(
        loader->sql, "SELECT end_ns, heap_bytes, peak_bytes, rss_bytes FROM epoch ORDER BY id");
    while (stmt_next(&query)) {
        struct epoch epoch = {stmt_int(&query, 0), stmt_int(&query, 1), stmt_int(&query, 2),
                              stmt_int(&query, 3)};
        if (epoch.end_ns < process->duration_ns || epoch.end_ns > LIMIT_TIME_NS)
            sql_corrupt(loader->sql, "its timeline is out of order");
        if (!epoch.rss_bytes && process->epochs.count)
            epoch.rss_bytes = array_last(&process->epochs).rss_bytes;
        process->duration_ns = epoch.end_ns;
        array_push(&process->epochs, epoch);
    }
    stmt_finish(&query);
    if (process->epochs.count == 0)
        sql_corrupt(loader->sql, "it has no timeline");
}

static bool add_metric(struct loader *loader, struct metric metric, int64_t store_id,
                       struct error *err) {
    struct profile *profile = loader->profile;
    array_push(&loader->process->metrics, (struct process_metric){metric.name, store_id});
    const struct metric *known = profile_metric(profile, metric.name);
    if (!known)
        array_push(&profile->metrics, metric);
    else if (known->unit != metric.unit)
        return error_set(err, "%s: its %s is in %s, so it cannot be added to a profile in %s",
                         loader->process->path, metric.name, metric.unit, known->unit);
    else if (known->timeline != metric.timeline)
        profile->metrics.items[known - profile->metrics.items].timeline = TIMELINE_NONE;
    return true;
}

static bool load_metrics(struct loader *loader, struct error *err) {
    struct names *names = &loader->profile->catalog.names;
    struct stmt query = stmt_prepare(
        loader->sql, "SELECT id, name, unit, timeline FROM metric ORDER BY id LIMIT 1000");
    bool ok = true;
    while (ok && stmt_next(&query)) {
        int64_t id = stmt_int(&query, 0);
        struct metric metric =
            metric_describe(names, stmt_text(&query, 1), stmt_text(&query, 2),
                            position_of(stmt_text(&query, 3), timeline_kind_names, TIMELINE_KINDS));
        ok = add_metric(loader, metric, id, err);
        if (ok && id == METRIC_ID_LEAKS) { /* over the whole run, growth is what is left */
            loader->process->traces_heap = true;
            ok = add_metric(loader, metric_describe(names, METRIC_GROWTH, "bytes", TIMELINE_HEAP),
                            id, err);
        }
    }
    stmt_finish(&query);
    if (loader->process->metrics.count == 0)
        sql_corrupt(loader->sql, "it has no metric");
    return ok;
}

static bool load_process(struct profile *profile, struct process *process,
                         struct stored_process *stored, struct error *err) {
    const fact_list *facts = process->facts;
    process->ending = position_of(facts_text(facts, FACT_ENDING), ending_names, ENDINGS);
    process->pid = facts_int(facts, FACT_PID);
    process->peak_bytes = facts_int(facts, FACT_PEAK_BYTES);
    process->leaked_bytes = facts_int(facts, FACT_LEAKED_BYTES);

    struct loader loader = {.profile = profile, .process = process, .sql = &stored->store.sql};
    load_frames(&loader);
    load_stacks(&loader);
    load_threads(&loader);
    load_labels(&loader);
    load_contexts(&loader);
    load_sites(&loader);
    load_epochs(&loader);
    stored->packed =
        (struct packed_table){loader.sql, process->site_count,
                              sql_id(loader.sql, facts_int(facts, FACT_STRIDE_BITS), 32)};
    array_free(&loader.frames);
    return load_metrics(&loader, err);
}

/* Notes the capture, and says whether it was there before. Two runs can write the same bytes only
 * in a format that does not say when they began; then only a store stands for another input. */
static bool note_capture(struct profile *profile, bool is_store, const fact_list *facts) {
    const char *hash = facts_text(facts, FACT_CAPTURE_HASH);
    void *has_store;
    if (g_hash_table_lookup_extended(profile->has_store_by_hash, hash, NULL, &has_store))
        return facts_int(facts, FACT_START_NS) || is_store || has_store;
    g_hash_table_insert(profile->has_store_by_hash, g_strdup(hash), GINT_TO_POINTER(is_store));
    return false;
}

static int64_t magnitude_of(const fact_list *facts) {
    return MAX(facts_int(facts, FACT_MAGNITUDE), facts_int(facts, FACT_ALLOCATED_BYTES));
}

bool load_store(struct profile *profile, const char *path, struct store *store, struct error *err) {
    bool is_store = store_detect(path), is_there = note_capture(profile, is_store, &store->facts);
    if (is_there || __builtin_add_overflow(profile->magnitude, magnitude_of(&store->facts),
                                           &profile->magnitude)) {
        store_close(store);
        return is_there || error_set(err,
                                     "%s: with the other captures, its values add up to more "
                                     "than the limit of 2^63",
                                     path);
    }
    struct process *process = memory_new(struct process, 1);
    struct stored_process *stored = stored_attach(process, store);
    process->was_store = is_store;
    process->path = g_strdup(g_str_equal(path, "-") ? "standard input" : path);
    array_push(&profile->processes, process);
    return load_process(profile, process, stored, err) && store_check(&stored->store, err);
}
