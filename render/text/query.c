#include "render/text/query.h"

#include "base/text.h"
#include "render/csv.h"
#include "render/json.h"

/* A table's columns are as wide as its first rows need, so that the rest can stream. */
enum { MEASURED_ROWS = 1000, WIDEST_PADDING = 60 };

static int authorize(void *unused, int action, const char *a, const char *b, const char *c,
                     const char *d) {
    (void)unused, (void)a, (void)b, (void)c, (void)d;
    return action == SQLITE_ATTACH || action == SQLITE_DETACH ? SQLITE_DENY : SQLITE_OK;
}

static bool is_number(struct stmt *stmt, int column) {
    int type = sqlite3_column_type(stmt->handle, column);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static json_t *json_cell(struct stmt *stmt, int column) {
    switch (sqlite3_column_type(stmt->handle, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_INTEGER:
        return json_integer(stmt_int(stmt, column));
    case SQLITE_FLOAT: {
        json_t *finite = json_real(sqlite3_column_double(stmt->handle, column));
        return finite ? finite : json_null();
    }
    default:
        return json_text(stmt_text(stmt, column));
    }
}

static void print_json(struct stmt *stmt, int columns, FILE *out) {
    fputc('[', out);
    for (size_t row = 0; stmt_next(stmt) && !ferror(out); row++) {
        json_t *object = json_object();
        for (int i = 0; i < columns; i++) {
            g_autofree char *key = text_printable(sqlite3_column_name(stmt->handle, i));
            json_object_set_new(object, key, json_cell(stmt, i));
        }
        fputs(row ? ",\n" : "", out);
        json_write(out, object);
    }
    fputs("]\n", out);
}

static void print_csv(struct stmt *stmt, int columns, FILE *out) {
    for (int i = 0; i < columns; i++) {
        csv_write_text(out, sqlite3_column_name(stmt->handle, i));
        fputs(i + 1 < columns ? "," : "\r\n", out);
    }
    while (stmt_next(stmt) && !ferror(out)) {
        for (int i = 0; i < columns; i++) {
            if (is_number(stmt, i))
                fputs(stmt_text(stmt, i), out);
            else
                csv_write_text(out, stmt_text(stmt, i));
            fputs(i + 1 < columns ? "," : "\r\n", out);
        }
    }
}

struct column {
    size_t width;
    bool numeric;
};

static void print_cells(GPtrArray *cells, const struct column *columns, size_t count, FILE *out) {
    for (size_t i = 0; i < cells->len; i++) {
        const struct column *column = &columns[i % count];
        const char *cell = cells->pdata[i];
        bool last = i % count == count - 1;
        int padding = (int)(column->width - MIN(column->width, text_width(cell)));
        fprintf(out, "%*s%s%*s%s", column->numeric ? padding : 0, "", cell,
                column->numeric || last ? 0 : padding, "", last ? "\n" : "  ");
    }
    g_ptr_array_set_size(cells, 0);
}

static void add_cell(GPtrArray *cells, struct column *column, const char *text, bool measured) {
    char *cell = text_printable(text);
    g_ptr_array_add(cells, cell);
    if (measured)
        column->width = MAX(column->width, MIN(text_width(cell), WIDEST_PADDING));
}

static void print_table(struct stmt *stmt, int count, FILE *out) {
    g_autofree struct column *columns = memory_new(struct column, (size_t)count);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < count; i++)
        add_cell(cells, &columns[i], sqlite3_column_name(stmt->handle, i), true);
    for (size_t row = 0; stmt_next(stmt) && !ferror(out); row++) {
        for (int i = 0; i < count; i++) {
            columns[i].numeric |= row < MEASURED_ROWS && is_number(stmt, i);
            add_cell(cells, &columns[i], stmt_text(stmt, i), row < MEASURED_ROWS);
        }
        if (row >= MEASURED_ROWS)
            print_cells(cells, columns, (size_t)count, out);
    }
    print_cells(cells, columns, (size_t)count, out);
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

bool query_print(struct store *store, const char *query, enum query_format format, FILE *out,
                 struct error *err) {
    static void (*const printers[])(struct stmt *, int, FILE *) = {
        [QUERY_TABLE] = print_table, [QUERY_JSON] = print_json, [QUERY_CSV] = print_csv};
    store_use_own_views(store);
    sqlite3_set_authorizer(store->sql.db, authorize, NULL);
    struct stmt stmt = {.sql = &store->sql};
    bool ok = sql_check(&store->sql, err) && prepare(&stmt, query, err);
    if (ok)
        printers[format](&stmt, sqlite3_column_count(stmt.handle), out);
    stmt_finish(&stmt);
    /* A query that fails says nothing about the store, which must stay. */
    g_clear_pointer(&store->cache_path, g_free);
    return ok && sql_check(&store->sql, err);
}
