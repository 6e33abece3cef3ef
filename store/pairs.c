#include "store/pairs.h"

#include "store/column.h"
#include "store/migrate.h"

enum { BLOCK_PAIRS = 256, ID_BYTES = 4, PAIR_BYTES = 2 * ID_BYTES, MOST_PAIRS = 100000000 };
enum { DECIMAL_PAIR_BYTES = 16 }; /* in version 1 */

void pairs_write(struct sql *sql, const char *table, const void *items, size_t count,
                 size_t item_size) {
    if (count > MOST_PAIRS)
        sql_corrupt(sql, "it would have more than 100 million stacks or sites");
    g_autofree char *statement = g_strdup_printf("INSERT INTO %s VALUES (?, ?)", table);
    struct stmt insert = stmt_prepare(sql, statement);
    for (size_t first = 0; first < count && !sql->failed; first += BLOCK_PAIRS) {
        size_t size = MIN(BLOCK_PAIRS, count - first);
        uint8_t bytes[BLOCK_PAIRS * PAIR_BYTES];
        for (size_t i = 0; i < size; i++) {
            struct pair pair;
            memcpy(&pair, (const char *)items + (first + i) * item_size, sizeof pair);
            column_put(bytes + i * PAIR_BYTES, (uint64_t)pair.second << 32 | pair.first);
        }
        stmt_bind_int(&insert, (int64_t)(first / BLOCK_PAIRS));
        stmt_bind_blob(&insert, bytes, size * PAIR_BYTES);
        stmt_next(&insert);
    }
    stmt_finish(&insert);
}

struct pair_reader pairs_open(struct sql *sql, const char *table) {
    g_autofree char *query = g_strdup_printf("SELECT id, digits FROM %s ORDER BY id", table);
    return (struct pair_reader){.query = stmt_prepare(sql, query)};
}

bool pairs_next(struct pair_reader *reader) {
    if (!stmt_next(&reader->query))
        return false;
    size_t size;
    bool good = stmt_int(&reader->query, 0) == reader->blocks &&
                (reader->blocks++ == 0 || reader->pairs.count == BLOCK_PAIRS);
    bool is_decimal = stmt_is_text(&reader->query, 1);
    const void *digits = stmt_bytes(&reader->query, 1, &size);
    size_t pair_bytes = is_decimal ? DECIMAL_PAIR_BYTES : PAIR_BYTES, count = size / pair_bytes;
    good = good && count && size % pair_bytes == 0 && count <= BLOCK_PAIRS;
    uint8_t column[2 * BLOCK_PAIRS * COLUMN_WIDEST + COLUMN_SLACK] = {0};
    if (is_decimal)
        good = good && migrate_digits(digits, size, 2 * count, column);
    else
        memcpy(column, digits, good ? size : 0);
    size_t width = is_decimal ? COLUMN_WIDEST : ID_BYTES;
    array_resize(&reader->pairs, good ? count : 0);
    for (size_t i = 0; i < reader->pairs.count; i++)
        reader->pairs.items[i] =
            (struct pair){(uint32_t)column_get(column + 2 * i * width, UINT32_MAX),
                          (uint32_t)column_get(column + (2 * i + 1) * width, UINT32_MAX)};
    return good || sql_corrupt(reader->query.sql, "a block of ids is malformed");
}

void pairs_close(struct pair_reader *reader) {
    stmt_finish(&reader->query);
    array_free(&reader->pairs);
}
