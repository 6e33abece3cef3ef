#include "store/packed.h"

#include "store/migrate.h"

enum { FETCH_BYTES = 48 << 10 };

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

struct span {
    int64_t least, most;
};

static ALWAYS_INLINE void widen(struct span *span, int64_t value) {
    span->least = MIN(span->least, value);
    span->most = MAX(span->most, value);
}

static ALWAYS_INLINE int64_t field_of(const struct entry *entry, enum packed_field field) {
    return field == FIELD_SITE    ? entry->site
           : field == FIELD_VALUE ? entry->amount.value
           : field == FIELD_COUNT ? entry->amount.count
                                  : entry->born;
}

static ALWAYS_INLINE uint8_t *fill(struct packed_row *row, enum packed_field field,
                                   struct span span, const struct entry *entries, uint8_t *at) {
    uint64_t base = (uint64_t)span.least;
    size_t width = column_width(((uint64_t)span.most - base) | (field == FIELD_SITE));
    for (const struct entry *end = entries + row->count; width && entries < end; at += width)
        column_put(at, (uint64_t)field_of(entries++, field) - base);
    row->bases[field] = span.least;
    row->widths[field] = (uint8_t)width;
    return at;
}

size_t packed_fill(struct packed_row *row, const struct entry *entries, uint8_t *buffer) {
    struct span sites = {INT64_MAX, INT64_MIN}, values = sites, counts = sites, births = sites;
    for (size_t i = 0; i < row->count; i++) {
        widen(&sites, entries[i].site);
        widen(&values, entries[i].amount.value);
        widen(&counts, entries[i].amount.count);
        widen(&births, entries[i].born);
    }
    uint8_t *at = fill(row, FIELD_SITE, sites, entries, buffer + row->start);
    at = fill(row, FIELD_VALUE, values, entries, at);
    at = fill(row, FIELD_COUNT, counts, entries, at);
    if (row->key.kind == ENTRY_LIFETIME)
        at = fill(row, FIELD_BORN, births, entries, at);
    return (size_t)(at - buffer);
}

void packed_insert(struct stmt *insert, const struct packed_row *row, const uint8_t *buffer) {
    bind_key(insert, row->key);
    stmt_bind_int(insert, (int64_t)row->count);
    for (size_t field = 0; field < PACKED_FIELDS; field++)
        stmt_bind_int(insert, row->bases[field]);
    const uint8_t *at = buffer + row->start;
    for (size_t field = 0; field < PACKED_FIELDS; at += row->count * row->widths[field++])
        stmt_bind_blob(insert, at, row->count * row->widths[field]);
    stmt_next(insert);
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
    size_t count = row->entries;
    array_reserve(&unpacker->entries, count);
    struct entry *entries = unpacker->entries.items;
    const struct packed_table table = unpacker->table;
    const uint8_t *bytes = unpacker->bytes.items;
    struct fetched_field sites = row->fields[FIELD_SITE], births = row->fields[FIELD_BORN];
    uint64_t last_site = 0, last_birth = 0;
    for (size_t i = 0; i < count; i++, sites.start += sites.width, births.start += births.width) {
        uint64_t site = sites.base + column_get(bytes + sites.start, sites.mask);
        uint64_t born = births.base + column_get(bytes + births.start, births.mask);
        last_site = MAX(last_site, site);
        last_birth |= born;
        entries[i].site = (uint32_t)site;
        entries[i].born = (uint32_t)born >> table.stride_bits;
    }
    struct fetched_field values = row->fields[FIELD_VALUE], counts = row->fields[FIELD_COUNT];
    for (size_t i = 0; i < count; i++, values.start += values.width, counts.start += counts.width)
        entries[i].amount =
            (struct amount){(int64_t)(values.base + column_get(bytes + values.start, values.mask)),
                            (int64_t)(counts.base + column_get(bytes + counts.start, counts.mask))};
    bool good = count && last_site < table.site_count && last_birth <= UINT32_MAX;
    unpacker->entries.count = good ? count : 0;
    return good;
}

enum { FIRST_BASE = 2, FIRST_DIGITS = FIRST_BASE + PACKED_FIELDS };

static bool fetch_field(struct unpacker *unpacker, int index, size_t count,
                        struct fetched_field *field) {
    struct stmt *query = &unpacker->query;
    bool is_decimal = stmt_is_text(query, FIRST_DIGITS + index);
    size_t start = unpacker->bytes.count, size;
    const void *digits = stmt_bytes(query, FIRST_DIGITS + index, &size);
    size_t width = is_decimal ? COLUMN_WIDEST : size / count;
    /* Every entry has a digit of its own, or a small store could unpack to any size. */
    if (size % count || width > COLUMN_WIDEST || (index == FIELD_SITE && !size))
        return false;
    array_reserve(&unpacker->bytes, start + width * count + COLUMN_SLACK);
    uint8_t *column = unpacker->bytes.items + start;
    memset(column + width * count, 0, COLUMN_SLACK);
    unpacker->bytes.count += width * count;
    *field = (struct fetched_field){(uint64_t)stmt_int(query, FIRST_BASE + index),
                                    column_mask(width), start, width};
    if (is_decimal)
        return migrate_digits(digits, size, count, column);
    memcpy(column, digits, size);
    return true;
}

static void fetch_row(struct unpacker *unpacker) {
    struct fetched_row row = {.epoch = stmt_int(&unpacker->query, 0)};
    int64_t count = stmt_int(&unpacker->query, 1);
    bool good = count >= 1 && count <= PACKED_ROW_ENTRIES;
    for (int field = 0; good && field < PACKED_FIELDS; field++)
        good = fetch_field(unpacker, field, (size_t)count, &row.fields[field]);
    row.entries = good ? (size_t)count : 0;
    unpacker->is_done = !good;
    array_push(&unpacker->fetched, row);
}

/* Takes many rows at once, so that threads seldom wait for each other. */
static void fetch_rows(struct unpacker *unpacker) {
    unpacker->bytes.count = unpacker->fetched.count = unpacker->next = 0;
    pthread_mutex_lock(&unpacker->query.sql->lock);
    while (unpacker->bytes.count < FETCH_BYTES && !unpacker->is_done &&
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
    array_free(&unpacker->bytes);
    array_free(&unpacker->fetched);
}

void packed_delete(struct sql *sql, int64_t first_epoch, int64_t last_epoch) {
    pthread_mutex_lock(&sql->lock);
    struct stmt delete =
        stmt_prepare(sql, "DELETE FROM packed WHERE kind = ? AND epoch BETWEEN ? AND ?");
    for (enum entry_kind kind = 0; kind < ENTRY_KINDS; kind++) {
        stmt_bind_text(&delete, kind_names[kind]);
        stmt_bind_int(&delete, first_epoch);
        stmt_bind_int(&delete, last_epoch);
        stmt_next(&delete);
    }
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
