#include "store/load.h"

#include "model/limits.h"
#include "store/censuses.h"
#include "store/pairs.h"
#include "store/stored.h"

/* One of the store's processes. */
struct member {
    struct process *process; /* NULL if its capture is in the profile already */
    uint32_t index;          /* among the profile's processes */
    uint32_t site_count;
};

/* A thread or a context. */
struct owned {
    uint32_t member, id; /* the id is the profile's, unless the member is left out */
};

/* A store's ids count from 0; these turn them into the profile's. */
struct loader {
    struct profile *profile;
    struct sql *sql;
    bool is_plain;
    ARRAY(struct member) members;
    id_array frames;
    ARRAY(struct owned) threads, contexts;
    uint32_t stack_base, label_base;
    uint32_t last_site_member;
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
    struct stmt query = stmt_prepare(loader->sql, "SELECT id, function, file, module, line, kind,"
                                                  " inlined FROM frame WHERE id > 0 ORDER BY id");
    array_push(&loader->frames, FRAME_NONE);
    while (stmt_next_id(&query, loader->frames.count)) {
        struct frame frame = {
            .line = (int32_t)stmt_int(&query, 4),
            .kind = (uint16_t)position_of(stmt_text(&query, 5), frame_kind_names, FRAME_KINDS),
            .flags = stmt_int(&query, 6) ? FRAME_INLINED : 0,
        };
        frame.function = name_in(loader, &query, 1);
        frame.file = name_in(loader, &query, 2);
        frame.module = name_in(loader, &query, 3);
        array_push(&loader->frames, catalog_frame(&loader->profile->catalog, frame));
    }
    stmt_finish(&query);
}

typedef void pair_adder(struct loader *loader, int64_t first, int64_t second);

/* Reads a plain table of an id and a pair, or a packed table of blocks, from the row `first`. */
static ALWAYS_INLINE void load_pairs(struct loader *loader, const char *table, size_t first,
                                     pair_adder *add) {
    g_autofree char *text =
        loader->is_plain
            ? g_strdup_printf("SELECT * FROM %s WHERE id >= %zu ORDER BY id", table, first)
            : g_strconcat(table, "_block", NULL);
    if (loader->is_plain) {
        struct stmt query = stmt_prepare(loader->sql, text);
        for (size_t id = first; stmt_next_id(&query, id); id++)
            add(loader, stmt_int(&query, 1), stmt_int(&query, 2));
        stmt_finish(&query);
        return;
    }
    struct pair_reader reader = pairs_open(loader->sql, text);
    for (; pairs_next(&reader); first = 0)
        for (size_t i = first; i < reader.pairs.count; i++)
            add(loader, reader.pairs.items[i].first, reader.pairs.items[i].second);
    pairs_close(&reader);
}

static inline void add_stack(struct loader *loader, int64_t parent, int64_t frame) {
    stack_table *stacks = &loader->profile->catalog.stacks;
    struct stack stack = {chained_id(loader, parent, loader->stack_base, stacks->count),
                          loader->frames.items[sql_id(loader->sql, frame, loader->frames.count)]};
    if (stack.frame == FRAME_NONE)
        sql_corrupt(loader->sql, "a stack has no frame");
    array_push(stacks, stack);
}

static void load_threads(struct loader *loader) {
    struct profile *profile = loader->profile;
    struct stmt query = stmt_prepare(
        loader->sql, loader->is_plain ? "SELECT id, tid, name, process_id FROM thread ORDER BY id"
                                      : "SELECT id, tid, name, 0 FROM thread ORDER BY id");
    while (stmt_next_id(&query, loader->threads.count)) {
        uint32_t member = sql_id(loader->sql, stmt_int(&query, 3), loader->members.count);
        array_push(&loader->threads, (struct owned){member, (uint32_t)profile->threads.count});
        if (loader->members.items[member].process)
            array_push(&profile->threads,
                       (struct profile_thread){.process = loader->members.items[member].index,
                                               .name = name_in(loader, &query, 2),
                                               .id = (uint64_t)stmt_int(&query, 1)});
    }
    stmt_finish(&query);
}

static void load_labels(struct loader *loader) {
    struct profile *profile = loader->profile;
    loader->label_base = (uint32_t)profile->labels.count - 1;
    struct stmt query =
        stmt_prepare(loader->sql, "SELECT id, parent_id, key, value, unit FROM label ORDER BY id");
    while (stmt_next_id(&query, profile->labels.count - loader->label_base)) {
        struct label label = {
            chained_id(loader, stmt_int(&query, 1), loader->label_base, profile->labels.count),
            name_in(loader, &query, 2), name_in(loader, &query, 3), name_in(loader, &query, 4)};
        array_push(&profile->labels, label);
    }
    stmt_finish(&query);
}

static void load_contexts(struct loader *loader) {
    struct profile *profile = loader->profile;
    struct stmt query = stmt_prepare(
        loader->sql, "SELECT id, thread_id, allocator, label_id FROM context ORDER BY id");
    while (stmt_next_id(&query, loader->contexts.count)) {
        uint32_t id = sql_id(loader->sql, stmt_int(&query, 1), loader->threads.count);
        if (loader->sql->failed)
            break;
        struct owned thread = loader->threads.items[id];
        struct context context = {
            thread.id, position_of(stmt_text(&query, 2), allocator_names, ALLOCATORS),
            chained_id(loader, stmt_int(&query, 3), loader->label_base, profile->labels.count)};
        array_push(&loader->contexts,
                   (struct owned){thread.member, (uint32_t)profile->contexts.count});
        if (loader->members.items[thread.member].process)
            array_push(&profile->contexts, context);
    }
    stmt_finish(&query);
}

static inline void add_site(struct loader *loader, int64_t stack, int64_t context_id) {
    struct profile *profile = loader->profile;
    uint32_t id = sql_id(loader->sql, context_id, loader->contexts.count);
    if (id >= loader->contexts.count)
        return;
    struct owned context = loader->contexts.items[id];
    if (context.member < loader->last_site_member)
        sql_corrupt(loader->sql, "a process's sites are not consecutive");
    loader->last_site_member = context.member;
    struct member *member = &loader->members.items[context.member];
    struct site site = {
        chained_id(loader, stack, loader->stack_base, profile->catalog.stacks.count), context.id};
    member->site_count++;
    if (member->process)
        array_push(&profile->sites, site);
}

static void load_sites(struct loader *loader) {
    load_frames(loader);
    loader->stack_base = (uint32_t)loader->profile->catalog.stacks.count - 1;
    load_pairs(loader, "stack", STACK_EMPTY + 1, add_stack);
    load_threads(loader);
    load_labels(loader);
    load_contexts(loader);
    load_pairs(loader, "site", 0, add_site);
}

static void load_epochs(struct loader *loader, struct process *process) {
    struct stored_process *stored = stored_of(process);
    stored->plain.first_epoch = stored_read_epochs(stored, &process->epochs);
    stored->plain.epoch_count = (int64_t)process->epochs.count;
    for (size_t i = 0; i < process->epochs.count; i++) {
        struct epoch *epoch = &process->epochs.items[i];
        if (epoch->end_ns < process->duration_ns || epoch->end_ns > LIMIT_TIME_NS)
            sql_corrupt(loader->sql, "its timeline is out of order");
        if (!epoch->rss_bytes && i)
            epoch->rss_bytes = epoch[-1].rss_bytes;
        process->duration_ns = epoch->end_ns;
    }
    if (process->epochs.count == 0)
        sql_corrupt(loader->sql, "it has no timeline");
}

static bool add_metric(struct profile *profile, struct process *process,
                       struct stored_metric stated, struct error *err) {
    struct metric metric =
        metric_describe(&profile->catalog.names, stated.name, stated.unit, stated.timeline);
    if (facts_int(process->facts, FACT_UNCOUNTED))
        metric.counts = "";
    array_push(&process->metrics, (struct process_metric){metric.name, stated.id});
    const struct metric *known = profile_metric(profile, metric.name);
    if (!known)
        array_push(&profile->metrics, metric);
    else if (known->unit != metric.unit)
        return error_set(err, "%s: its %s is in %s, so it cannot be added to a profile in %s",
                         process->path, metric.name, metric.unit, known->unit);
    else if (known->timeline != metric.timeline)
        profile->metrics.items[known - profile->metrics.items].timeline = TIMELINE_NONE;
    return true;
}

static const char *interned(struct loader *loader, const char *text) {
    struct names *names = &loader->profile->catalog.names;
    return names_text(names, names_intern(names, text));
}

static bool load_metrics(struct loader *loader, struct process *process, struct error *err) {
    static const char plain[] = "SELECT id, name, unit, timeline FROM process_metric"
                                " JOIN metric ON id = metric_id WHERE process_id = ?"
                                " ORDER BY process_metric.rowid LIMIT 1000";
    static const char packed[] = "SELECT * FROM metric WHERE ? = 0 ORDER BY id LIMIT 1000";
    struct stored_process *stored = stored_of(process);
    struct stmt query = stmt_prepare(loader->sql, loader->is_plain ? plain : packed);
    stmt_bind_int(&query, stored->id);
    bool ok = true;
    while (ok && stmt_next(&query)) {
        struct stored_metric metric = {
            stmt_int(&query, 0), interned(loader, stmt_text(&query, 1)),
            interned(loader, stmt_text(&query, 2)),
            position_of(stmt_text(&query, 3), timeline_kind_names, TIMELINE_KINDS)};
        array_push(&stored->metrics, metric);
        ok = add_metric(loader->profile, process, metric, err);
        if (ok && metric.id == METRIC_ID_LEAKS) { /* over the whole run, growth is what is left */
            struct stored_metric growth = {metric.id, interned(loader, METRIC_GROWTH),
                                           interned(loader, "bytes"), TIMELINE_HEAP};
            process->traces_heap = true;
            ok = add_metric(loader->profile, process, growth, err);
        }
    }
    stmt_finish(&query);
    if (process->metrics.count == 0)
        sql_corrupt(loader->sql, "it has no metric");
    return ok;
}

/* Gives each process its sites, which begin at `next_site` in the profile, epochs and metrics. */
static bool complete_processes(struct loader *loader, uint32_t next_site, struct error *err) {
    int64_t stored_sites = 0;
    for (size_t i = 0; i < loader->members.count;
         stored_sites += loader->members.items[i++].site_count) {
        struct process *process = loader->members.items[i].process;
        if (!process)
            continue;
        process->first_site = next_site;
        process->site_count = loader->members.items[i].site_count;
        next_site += process->site_count;
        struct stored_process *stored = stored_of(process);
        stored->has_sites = loader->frames.count > 0;
        stored->profile = loader->profile;
        stored->stack_base = loader->stack_base;
        stored->stack_count = (uint32_t)loader->profile->catalog.stacks.count - loader->stack_base;
        stored->frame_count = loader->profile->catalog.frames.count;
        stored->packed = (struct packed_table){
            loader->sql, process->site_count,
            sql_id(loader->sql, facts_int(process->facts, FACT_STRIDE_BITS), 32)};
        stored->plain = (struct plain_table){.sql = loader->sql,
                                             .first_site = stored_sites,
                                             .site_count = process->site_count,
                                             .has_last_sites = i == loader->last_site_member};
        load_epochs(loader, process);
        censuses_load(process);
        if (!load_metrics(loader, process, err))
            return false;
    }
    return true;
}

/* Two runs can write the same bytes only in a format that does not say when they began; then only a
 * store stands for another input. */
static bool is_in_profile(const struct profile *profile, bool is_store, const fact_list *facts) {
    void *has_store;
    return g_hash_table_lookup_extended(profile->has_store_by_hash,
                                        facts_text(facts, FACT_CAPTURE_HASH), NULL, &has_store) &&
           (facts_int(facts, FACT_START_NS) || is_store || has_store);
}

/* One of several processes in a store is named as if the store were a folder of the captures. */
static char *path_of(struct loader *loader, const char *file, size_t id) {
    if (loader->members.count == 1)
        return g_strdup(file);
    struct stmt query = stmt_prepare(loader->sql, "SELECT path FROM process WHERE id = ?");
    stmt_bind_int(&query, (int64_t)id);
    char *path = g_build_filename(file, stmt_next(&query) ? stmt_text(&query, 0) : "", NULL);
    stmt_finish(&query);
    return path;
}

/* Adds those of the store's processes that are new to the profile, with their facts. */
static bool add_processes(struct loader *loader, const char *path, struct store *store,
                          struct error *err) {
    struct profile *profile = loader->profile;
    bool is_store = store_detect(path);
    array_resize(&loader->members, store->facts_by_process.count);
    for (size_t i = 0; i < loader->members.count; i++) {
        const fact_list *facts = &store->facts_by_process.items[i];
        if (is_in_profile(profile, is_store, facts))
            continue;
        int64_t most =
            MAX(facts_int(facts, FACT_MAGNITUDE), facts_int(facts, FACT_ALLOCATED_BYTES));
        if (__builtin_add_overflow(profile->magnitude, most, &profile->magnitude))
            return error_set(
                err,
                "%s: with the other captures, its values add up to more than the limit of 2^63",
                path);
        struct process *process = memory_new(struct process, 1);
        stored_attach(process, store, i);
        process->was_store = is_store;
        process->file = g_strdup(g_str_equal(path, "-") ? "standard input" : path);
        process->path = path_of(loader, process->file, i);
        process->ending = position_of(facts_text(facts, FACT_ENDING), ending_names, ENDINGS);
        process->states_heap = facts_int(facts, FACT_STATED_HEAP) != 0;
        process->pid = facts_int(facts, FACT_PID);
        process->peak_bytes = facts_int(facts, FACT_PEAK_BYTES);
        process->leaked_bytes = facts_int(facts, FACT_LEAKED_BYTES);
        loader->members.items[i] =
            (struct member){process, .index = (uint32_t)profile->processes.count};
        array_push(&profile->processes, process);
    }
    /* Only now, since two processes of one store are never the same. */
    for (size_t i = 0; i < loader->members.count; i++) {
        const struct process *process = loader->members.items[i].process;
        if (process)
            g_hash_table_insert(profile->has_store_by_hash,
                                g_strdup(facts_text(process->facts, FACT_CAPTURE_HASH)),
                                GINT_TO_POINTER(is_store));
    }
    return true;
}

void load_pass_over(struct profile *profile, const fact_list *facts) {
    g_hash_table_insert(profile->has_store_by_hash, g_strdup(facts_text(facts, FACT_CAPTURE_HASH)),
                        GINT_TO_POINTER(true));
}

bool load_shared(struct profile *profile, const char *path, struct store *shared,
                 enum load_depth depth, struct error *err) {
    struct loader loader = {
        .profile = profile, .sql = &shared->sql, .is_plain = shared->layout == STORE_PLAIN};
    size_t first_process = profile->processes.count;
    uint32_t first_site = (uint32_t)profile->sites.count;
    bool ok = add_processes(&loader, path, shared, err);
    if (ok && profile->processes.count > first_process && depth == LOAD_WHOLE)
        load_sites(&loader);
    ok = ok && complete_processes(&loader, first_site, err) && store_check(shared, err);
    array_free(&loader.members);
    array_free(&loader.frames);
    array_free(&loader.threads);
    array_free(&loader.contexts);
    return ok;
}

bool load_store(struct profile *profile, const char *path, struct store *store,
                enum load_depth depth, struct error *err) {
    struct store *shared = stored_share(store);
    bool ok = load_shared(profile, path, shared, depth, err);
    stored_release(shared);
    return ok;
}
