#include "render/text/query.h"

#include "base/text.h"
#include "render/csv.h"
#include "render/json.h"

#include <float.h>
#include <math.h>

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

/* Text is read by its length, since it may hold a NUL. A blob is spelled as in SQL: x'00ff'. */
static char *cell_text(struct stmt *stmt, int column) {
    bool is_blob = sqlite3_column_type(stmt->handle, column) == SQLITE_BLOB;
    const uint8_t *bytes = is_blob ? sqlite3_column_blob(stmt->handle, column)
                                   : sqlite3_column_text(stmt->handle, column);
    size_t size = (size_t)sqlite3_column_bytes(stmt->handle, column);
    GString *text = g_string_new(is_blob ? "x'" : "");
    if (is_blob) {
        for (size_t i = 0; i < size; i++)
            g_string_append_printf(text, "%02x", bytes[i]);
        g_string_append_c(text, '\'');
    } else if (bytes) {
        text_append_utf8(text, (const char *)bytes, size);
    }
    return g_string_free(text, FALSE);
}

/* Prints as many digits as it takes to read back the same number. JSON has no infinity, but a
 * number that is too large reads as one. */
static void print_real(double value, FILE *out) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (isinf(value)) {
        fputs(value < 0 ? "-1e999" : "1e999", out);
        return;
    }
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        g_snprintf(text, sizeof text, "%.*g", digits, value);
        if (g_ascii_strtod(text, NULL) == value)
            break;
    }
    fprintf(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

static void print_number(struct stmt *stmt, int column, FILE *out) {
    if (sqlite3_column_type(stmt->handle, column) == SQLITE_FLOAT)
        print_real(sqlite3_column_double(stmt->handle, column), out);
    else
        fputs(stmt_text(stmt, column), out);
}

static void print_json_cell(struct stmt *stmt, int column, FILE *out) {
    if (is_number(stmt, column)) {
        print_number(stmt, column, out);
    } else if (sqlite3_column_type(stmt->handle, column) == SQLITE_NULL) {
        fputs("null", out);
    } else {
        g_autofree char *text = cell_text(stmt, column);
        json_write(out, json_text(text));
    }
}

/* An object keeps one value for a key, so a name that comes again becomes `name:1`, `name:2`... */
static char **json_keys(struct stmt *stmt, int columns) {
    char **keys = memory_new(char *, (size_t)columns + 1);
    g_autoptr(GHashTable) first_uses = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < columns; i++) {
        keys[i] = text_printable(sqlite3_column_name(stmt->handle, i));
        if (!g_hash_table_contains(first_uses, keys[i]))
            g_hash_table_add(first_uses, keys[i]);
    }
    for (int i = 0; i < columns; i++) {
        if (g_hash_table_lookup(first_uses, keys[i]) == keys[i])
            continue;
        g_autofree char *name = keys[i];
        keys[i] = g_strdup(name);
        for (int number = 1; g_hash_table_contains(first_uses, keys[i]); number++) {
            g_free(keys[i]);
            keys[i] = g_strdup_printf("%s:%d", name, number);
        }
        g_hash_table_add(first_uses, keys[i]);
    }
    return keys;
}

static void print_json(struct stmt *stmt, int columns, FILE *out) {
    g_auto(GStrv) keys = json_keys(stmt, columns);
    fputc('[', out);
    for (size_t row = 0; stmt_next(stmt) && !ferror(out); row++) {
        fputs(row ? ",\n{" : "{", out);
        for (int i = 0; i < columns; i++) {
            json_write(out, json_text(keys[i]));
            fputc(':', out);
            print_json_cell(stmt, i, out);
            fputc(i + 1 < columns ? ',' : '}', out);
        }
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
            if (is_number(stmt, i)) {
                print_number(stmt, i, out);
            } else {
                g_autofree char *text = cell_text(stmt, i);
                csv_write_text(out, text);
            }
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
            g_autofree char *text = cell_text(stmt, i);
            add_cell(cells, &columns[i], text, row < MEASURED_ROWS);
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
