#include "render/text/query.h"

#include "base/text.h"
#include "render/csv.h"
#include "render/json.h"

#include <float.h>
#include <math.h>

/* A table's columns are as wide as its first rows need, so that the rest can stream. */
enum { MEASURED_ROWS = 1000, WIDEST_PADDING = 60 };

static bool is_number(const struct value *cell) {
    return cell->type == VALUE_INTEGER || cell->type == VALUE_REAL;
}

/* A blob is spelled as in SQL: x'00ff'. */
static char *spell(const struct value *cell) {
    GString *text = g_string_new(cell->type == VALUE_BLOB ? "x'" : "");
    if (cell->type == VALUE_BLOB) {
        for (size_t i = 0; i < cell->size; i++)
            g_string_append_printf(text, "%02x", (uint8_t)cell->bytes[i]);
        g_string_append_c(text, '\'');
    } else {
        text_append_utf8(text, cell->bytes, cell->size);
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

static void print_number(const struct value *cell, FILE *out) {
    if (cell->type == VALUE_REAL)
        print_real(cell->real, out);
    else
        fputs(cell->bytes, out);
}

static void print_json_cell(const struct value *cell, FILE *out) {
    if (is_number(cell)) {
        print_number(cell, out);
    } else if (cell->type == VALUE_NULL) {
        fputs("null", out);
    } else {
        g_autofree char *text = spell(cell);
        json_write(out, json_text(text));
    }
}

/* An object keeps one value for a key, so a name that comes again becomes `name:1`, `name:2`... */
static char **json_keys(struct row_source *rows, size_t columns) {
    char **keys = memory_new(char *, columns + 1);
    g_autoptr(GHashTable) first_uses = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < columns; i++) {
        keys[i] = text_printable(rows->names[i]);
        if (!g_hash_table_contains(first_uses, keys[i]))
            g_hash_table_add(first_uses, keys[i]);
    }
    for (size_t i = 0; i < columns; i++) {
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

static void print_json(struct row_source *rows, size_t columns, FILE *out) {
    g_auto(GStrv) keys = json_keys(rows, columns);
    fputc('[', out);
    const struct value *row;
    for (size_t number = 0; (row = rows->next(rows)) && !ferror(out); number++) {
        fputs(number ? ",\n{" : "{", out);
        for (size_t i = 0; i < columns; i++) {
            json_write(out, json_text(keys[i]));
            fputc(':', out);
            print_json_cell(&row[i], out);
            fputc(i + 1 < columns ? ',' : '}', out);
        }
    }
    fputs("]\n", out);
}

static void print_csv(struct row_source *rows, size_t columns, FILE *out) {
    for (size_t i = 0; i < columns; i++) {
        csv_write_text(out, rows->names[i]);
        fputs(i + 1 < columns ? "," : "\r\n", out);
    }
    for (const struct value *row; (row = rows->next(rows)) && !ferror(out);) {
        for (size_t i = 0; i < columns; i++) {
            if (is_number(&row[i])) {
                print_number(&row[i], out);
            } else {
                g_autofree char *text = spell(&row[i]);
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
    for (size_t i = 0, place = 0; i < cells->len; i++) {
        const struct column *column = &columns[place];
        const char *cell = cells->pdata[i];
        bool last = place + 1 == count;
        place = last ? 0 : place + 1;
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

static void print_table(struct row_source *rows, size_t count, FILE *out) {
    g_autofree struct column *columns = memory_new(struct column, count);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++)
        add_cell(cells, &columns[i], rows->names[i], true);
    const struct value *row;
    for (size_t number = 0; (row = rows->next(rows)) && !ferror(out); number++) {
        for (size_t i = 0; i < count; i++) {
            columns[i].numeric |= number < MEASURED_ROWS && is_number(&row[i]);
            g_autofree char *text = spell(&row[i]);
            add_cell(cells, &columns[i], text, number < MEASURED_ROWS);
        }
        if (number >= MEASURED_ROWS)
            print_cells(cells, columns, count, out);
    }
    print_cells(cells, columns, count, out);
}

void query_print(struct row_source *rows, enum query_format format, FILE *out) {
    static void (*const printers[])(struct row_source *, size_t, FILE *) = {
        [QUERY_TABLE] = print_table, [QUERY_JSON] = print_json, [QUERY_CSV] = print_csv};
    printers[format](rows, rows->column_count, out);
}
