#include "aggregate/store/pairs.h"

#include "base/digits.h"

enum { BLOCK_PAIRS = 256, ID_DIGITS = 8, PAIR_BYTES = 2 * ID_DIGITS, MOST_PAIRS = 100000000 };

void pairs_write(struct sql *sql, const char *table, const void *items, size_t count,
                 size_t item_size) {
    if (count > MOST_PAIRS)
        sql_corrupt(sql, "it would have more than 100 million stacks or sites");
    g_autofree char *statement = g_strdup_printf("INSERT INTO %s VALUES (?, ?)", table);
    struct stmt insert = stmt_prepare(sql, statement);
    for (size_t first = 0; first < count; first += BLOCK_PAIRS) {
        char text[BLOCK_PAIRS * PAIR_BYTES], *at = text;
        for (size_t i = first; i < MIN(first + BLOCK_PAIRS, count); i++) {
            struct pair pair;
            memcpy(&pair, (const char *)items + i * item_size, sizeof pair);
            at = digits_write_eight(digits_write_eight(at, pair.first), pair.second);
        }
        stmt_bind_int(&insert, (int64_t)(first / BLOCK_PAIRS));
        stmt_bind_bytes(&insert, text, (size_t)(at - text));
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
    size_t size, first, second;
    bool good = stmt_int(&reader->query, 0) == reader->blocks &&
                (reader->blocks++ == 0 || reader->pairs.count == BLOCK_PAIRS);
    const char *at = stmt_bytes(&reader->query, 1, &size);
    good = good && size % PAIR_BYTES == 0 && size / PAIR_BYTES <= BLOCK_PAIRS;
    array_resize(&reader->pairs, good ? size / PAIR_BYTES : 0);
    for (size_t i = 0; i < reader->pairs.count; i++, at += PAIR_BYTES) {
        reader->pairs.items[i] = (struct pair){(uint32_t)digits_read(at, &first),
                                               (uint32_t)digits_read(at + ID_DIGITS, &second)};
        good = good && first + second == PAIR_BYTES;
    }
    return good || sql_corrupt(reader->query.sql, "a block of ids is malformed");
}

void pairs_close(struct pair_reader *reader) {
    stmt_finish(&reader->query);
    array_free(&reader->pairs);
}
