#include "store/packed.h"

#include "base/digits.h"

enum { FETCH_BYTES = 96 << 10, FIELD_BYTES = PACKED_ROW_ENTRIES * DIGITS_WIDEST };

#define FIELDS                                                                                     \
    "entries, site_base, value_base, count_base, born_base, site_digits, value_digits, "           \
    "count_digits, born_digits"

static const char *const kind_names[ENTRY_KINDS] = {
    [ENTRY_TOTAL] = "total",       [ENTRY_CHANGE] = "change", [ENTRY_RISE] = "rise",
    [ENTRY_LIFETIME] = "lifetime", [ENTRY_HIGH] = "high",     [ENTRY_SCOPE_PEAK] = "scope_peak"};

static void bind_key(struct stmt *stmt, struct entry_key key) {
    if (key.epoch == NO_EPOCH)
        stmt_bind_null(stmt);
    else
        stmt_bind_int(stmt, key.epoch);
    stmt_bind_text(stmt, kind_names[key.kind]);
    stmt_bind_int(stmt, key.metric);
}

struct stmt packed_prepare_insert(struct sql *sql) {
    return stmt_prepare(sql, "INSERT INTO packed (epoch, kind, metric_id, " FIELDS ")"
                             " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
}

struct spelled_field {
    int64_t base;
    size_t size;
    char text[DIGITS_MARGIN + FIELD_BYTES];
};

static void spell(struct spelled_field *field, const uint64_t *values, size_t count,
                  size_t least_width) {
    int64_t least = count ? (int64_t)values[0] : 0, most = least;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, (int64_t)values[i]);
        most = MAX(most, (int64_t)values[i]);
    }
    size_t width = MAX(digits_width((uint64_t)most - (uint64_t)least), least_width);
    digits_pack(field->text + DIGITS_MARGIN, width, values, count, (uint64_t)least);
    field->base = least;
    field->size = width * count;
}

void packed_insert(struct stmt *insert, struct entry_key key, const struct entry *entries,
                   size_t count) {
    uint64_t values[PACKED_FIELDS][PACKED_ROW_ENTRIES];
    for (size_t i = 0; i < count; i++) {
        values[FIELD_SITE][i] = entries[i].site;
        values[FIELD_VALUE][i] = (uint64_t)entries[i].amount.value;
        values[FIELD_COUNT][i] = (uint64_t)entries[i].amount.count;
        values[FIELD_BORN][i] = entries[i].born;
    }
    struct spelled_field fields[PACKED_FIELDS];
    for (size_t field = 0; field < FIELD_BORN; field++)
        spell(&fields[field], values[field], count, field == FIELD_SITE);
    spell(&fields[FIELD_BORN], values[FIELD_BORN], key.kind == ENTRY_LIFETIME ? count : 0, 0);
    pthread_mutex_lock(&insert->sql->lock);
    bind_key(insert, key);
    stmt_bind_int(insert, (int64_t)count);
    for (size_t field = 0; field < PACKED_FIELDS; field++)
        stmt_bind_int(insert, fields[field].base);
    for (size_t field = 0; field < PACKED_FIELDS; field++)
        stmt_bind_bytes(insert, fields[field].text + DIGITS_MARGIN, fields[field].size);
    stmt_next(insert);
    pthread_mutex_unlock(&insert->sql->lock);
}

static void bind_range(struct stmt *query, const struct packed_table *table, struct entry_key key,
                       int64_t last_epoch) {
    int64_t stride = INT64_C(1) << table->stride_bits;
    bind_key(query, (struct entry_key){key.kind, key.metric, key.epoch * stride});
    stmt_bind_int(query, last_epoch * stride);
}

void unpacker_open(struct unpacker *unpacker, const struct packed_table *table,
                   struct entry_key key, int64_t last_epoch) {
    static const char whole_run[] = "SELECT -1, " FIELDS " FROM packed"
                                    " WHERE epoch IS ?1 AND kind = ?2 AND metric_id = ?3";
    static const char by_epoch[] = "SELECT epoch, " FIELDS " FROM packed"
                                   " WHERE epoch BETWEEN ?1 AND ?4 AND kind = ?2 AND metric_id = ?3"
                                   " ORDER BY epoch";
    bool ranged = key.epoch != NO_EPOCH;
    if (ranged && key.epoch > last_epoch) { /* as most ranges are, for one of many processes */
        *unpacker = (struct unpacker){.query.sql = table->sql, .table = *table, .is_done = true};
        return;
    }
    const char *text = ranged ? by_epoch : whole_run;
    pthread_mutex_lock(&table->sql->lock);
    *unpacker = (struct unpacker){.query = stmt_borrow(table->sql, text), .table = *table};
    if (ranged)
        bind_range(&unpacker->query, table, key, last_epoch);
    else
        bind_key(&unpacker->query, key);
    pthread_mutex_unlock(&table->sql->lock);
}

static bool read_entries(struct unpacker *unpacker, const struct fetched_row *row) {
    unpacker->entries.count = 0;
    /* Every entry has a digit of its own, or a small store could unpack to any size. */
    if (row->entries < 1 || row->entries > PACKED_ROW_ENTRIES || !row->fields[FIELD_SITE].size)
        return false;
    size_t count = (size_t)row->entries;
    uint64_t values[PACKED_FIELDS][PACKED_ROW_ENTRIES], bases[PACKED_FIELDS];
    for (size_t field = 0; field < PACKED_FIELDS; field++) {
        bases[field] = row->fields[field].base;
        if (!digits_unpack(unpacker->text.items + row->fields[field].start, row->fields[field].size,
                           values[field], count))
            return false;
    }
    array_reserve(&unpacker->entries, count);
    struct entry *entries = unpacker->entries.items;
    const struct packed_table table = unpacker->table;
    for (size_t i = 0; i < count; i++) {
        uint64_t site = bases[FIELD_SITE] + values[FIELD_SITE][i];
        uint64_t born = bases[FIELD_BORN] + values[FIELD_BORN][i];
        if (G_UNLIKELY(site >= table.site_count || born > UINT32_MAX))
            return false;
        entries[i].site = (uint32_t)site;
        entries[i].born = (uint32_t)born >> table.stride_bits;
        entries[i].amount.value = (int64_t)(bases[FIELD_VALUE] + values[FIELD_VALUE][i]);
        entries[i].amount.count = (int64_t)(bases[FIELD_COUNT] + values[FIELD_COUNT][i]);
    }
    unpacker->entries.count = count;
    return true;
}

static void fetch_row(struct unpacker *unpacker) {
    enum { FIRST_BASE = 2, FIRST_DIGITS = FIRST_BASE + PACKED_FIELDS, SLACK = 1 + DIGITS_MARGIN };
    struct stmt *query = &unpacker->query;
    struct fetched_row row = {.epoch = stmt_int(query, 0), .entries = stmt_int(query, 1)};
    for (int field = 0; field < PACKED_FIELDS; field++) {
        size_t start = unpacker->text.count, size;
        const void *digits = stmt_bytes(query, FIRST_DIGITS + field, &size);
        array_reserve(&unpacker->text, start + size + SLACK);
        memset(mempcpy(unpacker->text.items + start, digits, size), 0, SLACK);
        unpacker->text.count += size + SLACK;
        row.fields[field].base = (uint64_t)stmt_int(query, FIRST_BASE + field);
        row.fields[field].start = start;
        row.fields[field].size = size;
    }
    array_push(&unpacker->fetched, row);
}

/* Takes many rows at once, so that threads seldom wait for each other. */
static void fetch_rows(struct unpacker *unpacker) {
    unpacker->text.count = unpacker->fetched.count = unpacker->next = 0;
    pthread_mutex_lock(&unpacker->query.sql->lock);
    while (unpacker->text.count < FETCH_BYTES &&
           !(unpacker->is_done = !stmt_next(&unpacker->query)))
        fetch_row(unpacker);
    pthread_mutex_unlock(&unpacker->query.sql->lock);
}

bool unpacker_next(struct unpacker *unpacker) {
    if (unpacker->next == unpacker->fetched.count && !unpacker->is_done)
        fetch_rows(unpacker);
    if (unpacker->next == unpacker->fetched.count)
        return false;
    const struct fetched_row *row = &unpacker->fetched.items[unpacker->next++];
    unpacker->epoch = row->epoch >> unpacker->table.stride_bits;
    if (read_entries(unpacker, row))
        return true;
    pthread_mutex_lock(&unpacker->query.sql->lock);
    sql_corrupt(unpacker->query.sql, "packed entries are malformed");
    pthread_mutex_unlock(&unpacker->query.sql->lock);
    return false;
}

void unpacker_close(struct unpacker *unpacker) {
    pthread_mutex_lock(&unpacker->query.sql->lock);
    stmt_give_back(&unpacker->query);
    pthread_mutex_unlock(&unpacker->query.sql->lock);
    array_free(&unpacker->entries);
    array_free(&unpacker->text);
    array_free(&unpacker->fetched);
}

void packed_delete(struct sql *sql, int64_t first_epoch, int64_t last_epoch) {
    pthread_mutex_lock(&sql->lock);
    struct stmt delete = stmt_prepare(sql, "DELETE FROM packed WHERE epoch BETWEEN ? AND ?");
    stmt_bind_int(&delete, first_epoch);
    stmt_bind_int(&delete, last_epoch);
    stmt_next(&delete);
    stmt_finish(&delete);
    pthread_mutex_unlock(&sql->lock);
}

size_t packed_count_epochs(const struct packed_table *table, struct entry_key key,
                           int64_t last_epoch) {
    pthread_mutex_lock(&table->sql->lock);
    struct stmt query =
        stmt_prepare(table->sql, "SELECT count(DISTINCT epoch) FROM packed"
                                 " WHERE epoch BETWEEN ?1 AND ?4 AND kind = ?2 AND metric_id = ?3");
    bind_range(&query, table, key, last_epoch);
    size_t count = stmt_next(&query) ? (size_t)stmt_int(&query, 0) : 0;
    stmt_finish(&query);
    pthread_mutex_unlock(&table->sql->lock);
    return count;
}
