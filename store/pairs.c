#include "store/pairs.h"

#include "base/digits.h"

enum { BLOCK_PAIRS = 256, ID_DIGITS = 8, PAIR_BYTES = 2 * ID_DIGITS, MOST_PAIRS = 100000000 };
enum { BLOCK_BYTES = BLOCK_PAIRS * PAIR_BYTES };

void pairs_write(struct sql *sql, const char *table, const void *items, size_t count,
                 size_t item_size) {
    if (count > MOST_PAIRS)
        sql_corrupt(sql, "it would have more than 100 million stacks or sites");
    g_autofree char *statement = g_strdup_printf("INSERT INTO %s VALUES (?, ?)", table);
    struct stmt insert = stmt_prepare(sql, statement);
    for (size_t first = 0; first < count && !sql->failed; first += BLOCK_PAIRS) {
        size_t size = MIN(BLOCK_PAIRS, count - first);
        uint64_t ids[2 * BLOCK_PAIRS];
        for (size_t i = 0; i < size; i++) {
            struct pair pair;
            memcpy(&pair, (const char *)items + (first + i) * item_size, sizeof pair);
            ids[2 * i] = pair.first;
            ids[2 * i + 1] = pair.second;
        }
        char text[DIGITS_MARGIN + BLOCK_BYTES];
        digits_pack(text + DIGITS_MARGIN, ID_DIGITS, ids, 2 * size, 0);
        stmt_bind_int(&insert, (int64_t)(first / BLOCK_PAIRS));
        stmt_bind_bytes(&insert, text + DIGITS_MARGIN, size * PAIR_BYTES);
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
    const char *digits = stmt_bytes(&reader->query, 1, &size);
    good = good && size && size % PAIR_BYTES == 0 && size <= BLOCK_BYTES;
    char text[BLOCK_BYTES + 1 + DIGITS_MARGIN] = "";
    memcpy(text, digits, good ? size : 0);
    uint64_t ids[2 * BLOCK_PAIRS];
    good = good && digits_unpack(text, size, ids, size / ID_DIGITS);
    array_resize(&reader->pairs, good ? size / PAIR_BYTES : 0);
    for (size_t i = 0; i < reader->pairs.count; i++)
        reader->pairs.items[i] = (struct pair){(uint32_t)ids[2 * i], (uint32_t)ids[2 * i + 1]};
    return good || sql_corrupt(reader->query.sql, "a block of ids is malformed");
}

void pairs_close(struct pair_reader *reader) {
    stmt_finish(&reader->query);
    array_free(&reader->pairs);
}
