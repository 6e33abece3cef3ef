#include "store/stored.h"

static void *open_packed(void *state, struct entry_key key, int64_t last_epoch) {
    struct unpacker *unpacker = memory_new(struct unpacker, 1);
    unpacker_open(unpacker, &((struct stored_process *)state)->packed, key, last_epoch);
    return unpacker;
}

static bool next_packed(struct entry_reader *reader) {
    struct unpacker *unpacker = reader->cursor;
    if (!unpacker_next(unpacker))
        return false;
    reader->epoch = unpacker->epoch;
    reader->items = unpacker->entries.items;
    reader->count = unpacker->entries.count;
    return true;
}

static void close_packed(void *unpacker) {
    unpacker_close(unpacker);
    g_free(unpacker);
}

static size_t count_packed(void *state, struct entry_key key, int64_t last_epoch) {
    return packed_count_epochs(&((struct stored_process *)state)->packed, key, last_epoch);
}

static void *open_plain(void *state, struct entry_key key, int64_t last_epoch) {
    struct plain_reader *rows = memory_new(struct plain_reader, 1);
    plain_open(rows, &((struct stored_process *)state)->plain, key, last_epoch);
    return rows;
}

static bool next_plain(struct entry_reader *reader) {
    struct plain_reader *rows = reader->cursor;
    if (!plain_next(rows))
        return false;
    reader->epoch = rows->epoch;
    reader->items = rows->entries.items;
    reader->count = rows->entries.count;
    return true;
}

static void close_plain(void *rows) {
    plain_close(rows);
    g_free(rows);
}

static size_t count_plain(void *state, struct entry_key key, int64_t last_epoch) {
    return plain_count_epochs(&((struct stored_process *)state)->plain, key, last_epoch);
}

/* A query for the rows of this process. A packed store has no others. */
static struct stmt select_own(const struct stored_process *stored, const char *columns,
                              const char *table, const char *order) {
    g_autofree char *text =
        g_strdup_printf("SELECT %s FROM %s WHERE %s = ? ORDER BY %s", columns, table,
                        stored->store->layout == STORE_PLAIN ? "process_id" : "0", order);
    struct stmt query = stmt_prepare(&stored->store->sql, text);
    stmt_bind_int(&query, stored->id);
    return query;
}

static void read_sizes(void *state, size_array *sizes) {
    struct stmt query = select_own(state, "bytes, count", "size", "bytes");
    while (stmt_next(&query))
        array_push(sizes, (struct size_count){stmt_int(&query, 0), stmt_int(&query, 1)});
    stmt_finish(&query);
}

int64_t stored_read_epochs(const struct stored_process *stored, epoch_array *epochs) {
    struct stmt query =
        select_own(stored, "id, end_ns, heap_bytes, peak_bytes, rss_bytes", "epoch", "id");
    bool has_row = stmt_next(&query);
    size_t first = has_row ? sql_id(query.sql, stmt_int(&query, 0), UINT32_MAX) : 0;
    for (size_t id = first; has_row; has_row = stmt_next_id(&query, ++id))
        array_push(epochs, (struct epoch){stmt_int(&query, 1), stmt_int(&query, 2),
                                          stmt_int(&query, 3), stmt_int(&query, 4)});
    stmt_finish(&query);
    return (int64_t)first;
}

int64_t stored_census_figure(struct stmt *query, int column, int64_t most) {
    int64_t value = stmt_int(query, column);
    return value >= 0 && value <= most ? value : sql_corrupt(query->sql, "a census is impossible");
}

static void read_census(void *state, size_t index, struct names *names, census_rows *rows) {
    const struct stored_process *stored = state;
    const struct process *process = stored->process;
    struct sql *sql = &stored->store->sql;
    if (!stored->has_sites)
        return;
    pthread_mutex_lock(&sql->lock);
    struct stmt query = stmt_borrow(sql, "SELECT site_id, flags, stack_id, type, bytes, count"
                                         " FROM holding WHERE census_id = ? ORDER BY rowid");
    stmt_bind_int(&query, (int64_t)(stored->first_census + index));
    struct amount left = process->censuses.items[index].held;
    while (stmt_next(&query)) {
        uint32_t site =
            sql_id(sql, stored_census_figure(&query, 0, UINT32_MAX) - stored->plain.first_site,
                   process->site_count);
        uint32_t stack = sql_id(sql, stmt_int(&query, 2), stored->stack_count);
        struct census_row row = {.flags = (uint32_t)stmt_int(&query, 1),
                                 .site = process->first_site + site,
                                 .stack = stack ? stored->stack_base + stack : STACK_EMPTY,
                                 .type = names_intern(names, stmt_text(&query, 3)),
                                 .amount = {stored_census_figure(&query, 4, left.value),
                                            stored_census_figure(&query, 5, left.count)}};
        if (sql->failed)
            break;
        row.path = stored->profile->sites.items[row.site].stack;
        left = amount_minus(left, row.amount);
        array_push(rows, row);
    }
    stmt_give_back(&query);
    pthread_mutex_unlock(&sql->lock);
}

static bool check(void *state, struct error *err) {
    return store_check(((struct stored_process *)state)->store, err);
}

static void free_stored(void *state) {
    struct stored_process *stored = state;
    stored_release(stored->store);
    array_free(&stored->metrics);
    g_free(stored);
}

struct store *stored_share(struct store *store) {
    struct store *shared = g_rc_box_dup(sizeof *store, store);
    *store = (struct store){0};
    return shared;
}

static void close_shared(void *store) {
    store_close(store);
}

void stored_release(struct store *shared) {
    g_rc_box_release_full(shared, close_shared);
}

void stored_attach(struct process *process, struct store *shared, size_t id) {
    static const struct entry_operations operations[] = {
        [STORE_PACKED] = {.open = open_packed,
                          .next = next_packed,
                          .close = close_packed,
                          .count_epochs = count_packed,
                          .read_sizes = read_sizes,
                          .read_census = read_census,
                          .check = check,
                          .free = free_stored},
        [STORE_PLAIN] = {.open = open_plain,
                         .next = next_plain,
                         .close = close_plain,
                         .count_epochs = count_plain,
                         .read_sizes = read_sizes,
                         .read_census = read_census,
                         .check = check,
                         .free = free_stored},
    };
    struct stored_process *stored = memory_new(struct stored_process, 1);
    stored->store = g_rc_box_acquire(shared);
    stored->id = (int64_t)id;
    stored->process = process;
    process->facts = &shared->facts_by_process.items[id];
    process->entries = (struct entry_source){stored, &operations[shared->layout]};
}
