#include "store/migrate.h"

#include "store/column.h"

/* Version 1 says that some sample is negative, but not in which metric. Any may have one. */
static void name_signed_metrics(struct sql *sql, fact_list *facts) {
    if (!facts_int(facts, FACT_NEGATIVE_VALUES) || *facts_text(facts, FACT_SIGNED_METRIC))
        return;
    struct stmt query = stmt_prepare(sql, "SELECT name FROM metric ORDER BY id");
    while (stmt_next(&query))
        facts_add(facts, FACT_SIGNED_METRIC, "%s", stmt_text(&query, 0));
    stmt_finish(&query);
}

/* Version 1 kept no highs, so nothing bounds how far a site rose between two snapshots. */
static void note_missing_highs(fact_list *facts) {
    if (*facts_text(facts, FACT_ALLOCATIONS) && !*facts_text(facts, FACT_HIGH_SLACK_BYTES))
        facts_add_int(facts, FACT_HIGH_SLACK_BYTES, -1);
}

void migrate_from_version_1(struct sql *sql, fact_list *facts) {
    name_signed_metrics(sql, facts);
    note_missing_highs(facts);
}

bool migrate_digits(const char *text, size_t size, size_t count, uint8_t *column) {
    enum { MOST_DIGITS = 20 };
    size_t width = size / count;
    if (size % count || width > MOST_DIGITS)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = 0;
        for (const char *end = text + width; text < end; text++) {
            if (*text < '0' || *text > '9')
                return false;
            value = value * 10 + (uint64_t)(*text - '0');
        }
        column_put(column + i * COLUMN_WIDEST, value);
    }
    return true;
}
