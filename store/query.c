#include "store/query.h"

static int authorize(void *unused, int action, const char *a, const char *b, const char *c,
                     const char *d) {
    (void)unused, (void)a, (void)b, (void)c, (void)d;
    return action == SQLITE_ATTACH || action == SQLITE_DETACH ? SQLITE_DENY : SQLITE_OK;
}

static bool prepare(struct stmt *stmt, const char *query, struct error *err) {
    sqlite3 *db = stmt->sql->db;
    const char *rest;
    sqlite3_stmt *second = NULL;
    if (sqlite3_prepare_v2(db, query, -1, &stmt->handle, &rest) != SQLITE_OK)
        return error_set(err, "sql: %s. `tracekit help sql` lists the views", sqlite3_errmsg(db));
    bool has_more = sqlite3_prepare_v2(db, rest, -1, &second, NULL) != SQLITE_OK || second;
    sqlite3_finalize(second);
    if (!stmt->handle || has_more)
        return error_set(err, "sql: give exactly one statement");
    return (sqlite3_stmt_readonly(stmt->handle) && sqlite3_column_count(stmt->handle) > 0) ||
           error_set(err, "sql: the store is read-only; give a statement that returns rows");
}

static struct value value_of(sqlite3_stmt *row, int column) {
    static const enum value_type types[] = {[SQLITE_INTEGER] = VALUE_INTEGER,
                                            [SQLITE_FLOAT] = VALUE_REAL,
                                            [SQLITE_TEXT] = VALUE_TEXT,
                                            [SQLITE_BLOB] = VALUE_BLOB,
                                            [SQLITE_NULL] = VALUE_NULL};
    struct value value = {.type = types[sqlite3_column_type(row, column)]};
    value.integer = value.type == VALUE_INTEGER ? sqlite3_column_int64(row, column) : 0;
    value.real = value.type == VALUE_REAL ? sqlite3_column_double(row, column) : 0;
    const void *bytes = value.type == VALUE_BLOB ? sqlite3_column_blob(row, column)
                                                 : sqlite3_column_text(row, column);
    value.bytes = bytes ? bytes : "";
    value.size = bytes ? (size_t)sqlite3_column_bytes(row, column) : 0;
    return value;
}

static const struct value *next_row(struct row_source *rows) {
    struct query *query = (struct query *)rows;
    if (!stmt_next(&query->stmt))
        return NULL;
    for (size_t i = 0; i < rows->column_count; i++)
        query->values[i] = value_of(query->stmt.handle, (int)i);
    return query->values;
}

bool query_begin(struct query *query, struct store *store, const char *text, struct error *err) {
    *query = (struct query){.rows.next = next_row, .store = store, .stmt.sql = &store->sql};
    store_use_own_views(store);
    sqlite3_set_authorizer(store->sql.db, authorize, NULL);
    if (!store_check(store, err) || !prepare(&query->stmt, text, err)) {
        stmt_finish(&query->stmt);
        return false;
    }
    size_t count = (size_t)sqlite3_column_count(query->stmt.handle);
    query->rows.column_count = count;
    query->rows.names = memory_new(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        query->rows.names[i] = g_strdup(sqlite3_column_name(query->stmt.handle, (int)i));
    query->values = memory_new(struct value, count);
    return true;
}

bool query_finish(struct query *query, struct error *err) {
    struct store *store = query->store;
    stmt_finish(&query->stmt);
    g_strfreev(query->rows.names);
    g_free(query->values);
    /* Most failures are the query's own, and no reason to remove a cached store. */
    if (!store->sql.is_damaged)
        g_clear_pointer(&store->cache_path, g_free);
    return store_check(store, err);
}
