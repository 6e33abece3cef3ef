#include "store/stored.h"

static void *open_entries(void *state, struct entry_key key, int64_t last_epoch) {
    struct unpacker *unpacker = memory_new(struct unpacker, 1);
    unpacker_open(unpacker, &((struct stored_process *)state)->packed, key, last_epoch);
    return unpacker;
}

static bool next_entries(struct entry_reader *reader) {
    struct unpacker *unpacker = reader->cursor;
    if (!unpacker_next(unpacker))
        return false;
    reader->epoch = unpacker->epoch;
    reader->items = unpacker->entries.items;
    reader->count = unpacker->entries.count;
    return true;
}

static void close_entries(void *unpacker) {
    unpacker_close(unpacker);
    g_free(unpacker);
}

static size_t count_epochs(void *state, struct entry_key key, int64_t last_epoch) {
    return packed_count_epochs(&((struct stored_process *)state)->packed, key, last_epoch);
}

static void read_sizes(void *state, size_array *sizes) {
    struct stmt query = stmt_prepare(&((struct stored_process *)state)->store.sql,
                                     "SELECT bytes, count FROM size ORDER BY bytes");
    while (stmt_next(&query))
        array_push(sizes, (struct size_count){stmt_int(&query, 0), stmt_int(&query, 1)});
    stmt_finish(&query);
}

static bool check(void *state, struct error *err) {
    return store_check(&((struct stored_process *)state)->store, err);
}

static void free_stored(void *state) {
    store_close(&((struct stored_process *)state)->store);
    g_free(state);
}

struct stored_process *stored_attach(struct process *process, struct store *store) {
    static const struct entry_operations operations = {.open = open_entries,
                                                       .next = next_entries,
                                                       .close = close_entries,
                                                       .count_epochs = count_epochs,
                                                       .read_sizes = read_sizes,
                                                       .check = check,
                                                       .free = free_stored};
    struct stored_process *stored = memory_new(struct stored_process, 1);
    stored->store = *store;
    *store = (struct store){0};
    process->facts = &stored->store.facts;
    process->entries = (struct entry_source){stored, &operations};
    return stored;
}
