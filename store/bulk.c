#include "store/bulk.h"

static struct stmt prepare(struct sql *sql, const char *table, size_t columns, size_t rows) {
    g_autofree char *text = sql_insert_text(table, columns, rows);
    return stmt_prepare(sql, text);
}

void bulk_open(struct bulk *bulk, struct sql *sql, const char *table, size_t columns) {
    g_assert(columns <= BULK_MOST_COLUMNS);
    *bulk = (struct bulk){
        .insert = prepare(sql, table, columns, BULK_ROWS), .table = table, .columns = columns};
}

static void flush(struct bulk *bulk) {
    for (size_t i = 0; i < bulk->count; i++) {
        if (bulk->first_may_be_null && bulk->values[i] < 0 && i % bulk->columns == 0)
            stmt_bind_null(&bulk->insert);
        else
            stmt_bind_int(&bulk->insert, bulk->values[i]);
    }
    stmt_next(&bulk->insert);
    bulk->count = 0;
}

void bulk_add(struct bulk *bulk, const int64_t *row) {
    memcpy(bulk->values + bulk->count, row, bulk->columns * sizeof *row);
    bulk->count += bulk->columns;
    if (bulk->count == BULK_ROWS * bulk->columns)
        flush(bulk);
}

void bulk_close(struct bulk *bulk) {
    stmt_finish(&bulk->insert);
    if (bulk->count == 0)
        return;
    bulk->insert =
        prepare(bulk->insert.sql, bulk->table, bulk->columns, bulk->count / bulk->columns);
    flush(bulk);
    stmt_finish(&bulk->insert);
}
