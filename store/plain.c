#include "store/plain.h"

enum { BATCH_ENTRIES = 4096 };
enum column { COLUMN_SITE, COLUMN_VALUE, COLUMN_COUNT, COLUMN_EPOCH, COLUMN_BORN };

/* Each takes a metric and a range: of sites for the whole run, and else of epochs. */
static const char *const whole_run_queries[ENTRY_KINDS] = {
    [ENTRY_TOTAL] = "SELECT site_id, value, count FROM total"
                    " WHERE metric_id = ? AND site_id BETWEEN ? AND ?",
    [ENTRY_LIFETIME] = "SELECT site_id, bytes, count, died_id, born_id FROM lifetime"
                       " WHERE ? = 0 AND died_id IS NULL AND site_id BETWEEN ? AND ?",
};

static const char *const epoch_queries[ENTRY_KINDS] = {
    [ENTRY_CHANGE] = "SELECT site_id, value, count, epoch_id AS epoch FROM change"
                     " WHERE metric_id = ? AND epoch BETWEEN ? AND ? ORDER BY epoch",
    [ENTRY_RISE] = "SELECT site_id, bytes, count, epoch_id AS epoch FROM rise"
                   " WHERE ? = 0 AND epoch BETWEEN ? AND ? ORDER BY epoch",
    [ENTRY_HIGH] = "SELECT site_id, bytes, count, epoch_id AS epoch FROM high"
                   " WHERE ? = 0 AND epoch BETWEEN ? AND ? ORDER BY epoch",
    [ENTRY_SCOPE_PEAK] = "SELECT site_id, bytes, count, epoch_id AS epoch FROM scope_peak"
                         " WHERE level = ? AND epoch BETWEEN ? AND ? ORDER BY epoch",
    [ENTRY_LIFETIME] = "SELECT site_id, bytes, count, died_id AS epoch, born_id FROM lifetime"
                       " WHERE ? = 0 AND epoch BETWEEN ? AND ? ORDER BY epoch",
};

static void bind_range(struct stmt *query, const struct plain_table *table, struct entry_key key,
                       int64_t last_epoch) {
    stmt_bind_int(query, key.metric);
    if (key.epoch == NO_EPOCH) {
        stmt_bind_int(query, table->first_site);
        stmt_bind_int(query, table->has_last_sites ? INT64_MAX
                                                   : table->first_site + table->site_count - 1);
    } else {
        stmt_bind_int(query, table->first_epoch + key.epoch);
        stmt_bind_int(query, table->first_epoch + MIN(last_epoch, table->epoch_count - 1));
    }
}

void plain_open(struct plain_reader *reader, const struct plain_table *table, struct entry_key key,
                int64_t last_epoch) {
    *reader = (struct plain_reader){.query.sql = table->sql,
                                    .table = table,
                                    .kind = key.kind,
                                    .epoch = key.epoch,
                                    .last_epoch = MIN(last_epoch, table->epoch_count - 1)};
    const char *text = (key.epoch == NO_EPOCH ? whole_run_queries : epoch_queries)[key.kind];
    if (!text || !table->site_count)
        return;
    pthread_mutex_lock(&table->sql->lock);
    reader->query = stmt_borrow(table->sql, text);
    bind_range(&reader->query, table, key, last_epoch);
    reader->has_row = stmt_next(&reader->query);
    pthread_mutex_unlock(&table->sql->lock);
}

static int64_t epoch_of_row(struct plain_reader *reader) {
    return reader->epoch == NO_EPOCH
               ? NO_EPOCH
               : stmt_int(&reader->query, COLUMN_EPOCH) - reader->table->first_epoch;
}

static struct entry entry_of_row(struct plain_reader *reader) {
    struct stmt *query = &reader->query;
    const struct plain_table *table = reader->table;
    struct entry entry = {.site =
                              sql_id(table->sql, stmt_int(query, COLUMN_SITE) - table->first_site,
                                     (size_t)table->site_count),
                          .amount = {stmt_int(query, COLUMN_VALUE), stmt_int(query, COLUMN_COUNT)}};
    if (reader->kind == ENTRY_LIFETIME)
        entry.born = sql_id(table->sql, stmt_int(query, COLUMN_BORN) - table->first_epoch,
                            (size_t)table->epoch_count);
    return entry;
}

bool plain_next(struct plain_reader *reader) {
    if (!reader->has_row)
        return false;
    struct sql *sql = reader->table->sql;
    pthread_mutex_lock(&sql->lock);
    int64_t epoch = epoch_of_row(reader);
    if (reader->epoch != NO_EPOCH && (epoch < reader->epoch || epoch > reader->last_epoch))
        sql_corrupt(sql, "its rows are out of order");
    reader->epoch = epoch;
    reader->entries.count = 0;
    do {
        array_push(&reader->entries, entry_of_row(reader));
        reader->has_row = stmt_next(&reader->query);
    } while (reader->has_row && reader->entries.count < BATCH_ENTRIES &&
             epoch_of_row(reader) == epoch);
    pthread_mutex_unlock(&sql->lock);
    return !sql->failed;
}

void plain_close(struct plain_reader *reader) {
    pthread_mutex_lock(&reader->query.sql->lock);
    stmt_give_back(&reader->query);
    pthread_mutex_unlock(&reader->query.sql->lock);
    array_free(&reader->entries);
}

size_t plain_count_epochs(const struct plain_table *table, struct entry_key key,
                          int64_t last_epoch) {
    if (!table->site_count)
        return 0;
    g_autofree char *text =
        g_strdup_printf("SELECT count(DISTINCT epoch) FROM (%s)", epoch_queries[key.kind]);
    pthread_mutex_lock(&table->sql->lock);
    struct stmt query = stmt_prepare(table->sql, text);
    bind_range(&query, table, key, last_epoch);
    size_t count = stmt_next(&query) ? (size_t)stmt_int(&query, 0) : 0;
    stmt_finish(&query);
    pthread_mutex_unlock(&table->sql->lock);
    return count;
}
