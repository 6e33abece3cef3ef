#include "aggregate/store/packed.h"

#include "base/digits.h"

enum { TEXT_SLACK = 32, FETCH_BYTES = 96 << 10 };

static const char *const kind_names[PACKED_KINDS] = {[PACKED_TOTAL] = "total",
                                                     [PACKED_CHANGE] = "change",
                                                     [PACKED_RISE] = "rise",
                                                     [PACKED_LIFETIME] = "lifetime"};

void packed_bind_key(struct stmt *stmt, struct packed_key key) {
    if (key.epoch == PACKED_NO_EPOCH)
        stmt_bind_null(stmt);
    else
        stmt_bind_int(stmt, key.epoch);
    stmt_bind_text(stmt, kind_names[key.kind]);
    stmt_bind_int(stmt, key.metric);
}

void unpacker_open(struct unpacker *unpacker, struct sql *sql, struct packed_key key,
                   int64_t last_epoch, size_t site_count) {
    static const char whole_run[] = "SELECT -1, entries FROM packed"
                                    " WHERE epoch IS ?1 AND kind = ?2 AND metric_id = ?3";
    static const char by_epoch[] = "SELECT epoch, entries FROM packed"
                                   " WHERE epoch BETWEEN ?1 AND ?4 AND kind = ?2 AND metric_id = ?3"
                                   " ORDER BY epoch";
    bool ranged = key.epoch != PACKED_NO_EPOCH;
    const char *text = ranged ? by_epoch : whole_run;
    pthread_mutex_lock(&sql->lock);
    *unpacker = (struct unpacker){
        .query = stmt_borrow(sql, text), .query_text = text, .site_count = site_count};
    packed_bind_key(&unpacker->query, key);
    if (ranged)
        stmt_bind_int(&unpacker->query, last_epoch);
    pthread_mutex_unlock(&sql->lock);
}

/* Reads a number, and gives the character after it. Eight more bytes must be readable. One
 * that `is_small` is most often a single digit. */
static ALWAYS_INLINE int64_t read_number(const char **at, bool is_signed, bool is_small,
                                         char *after) {
    uint64_t negative = is_signed && **at == '-';
    const char *next = *at + negative;
    if (is_small && G_LIKELY(next[1] == ',' || next[1] == ']')) {
        *after = next[1];
        *at = next + 2;
        return negative ? '0' - *next : *next - '0';
    }
    size_t length;
    uint64_t value = digits_read(next, &length);
    next += length;
    for (; G_UNLIKELY(length == 8) && g_ascii_isdigit(*next); next++)
        value = value * 10 + (uint64_t)(*next - '0');
    *after = *next;
    *at = next + 1;
    return (int64_t)((value ^ -negative) + negative);
}

/* `text` is followed by TEXT_SLACK zeros, which no entry can run through. */
static bool parse_entries(struct unpacker *unpacker, const char *text, size_t size) {
    enum { SHORTEST_ENTRY = sizeof "[,,]" };
    array_reserve(&unpacker->entries, size / SHORTEST_ENTRY + 1);
    struct entry *entry = unpacker->entries.items;
    const char *at = text;
    bool good = *at++ == '[';
    for (char after = ','; good && after == ','; after = *at++, entry++) {
        char first, second, last;
        good = *at++ == '[';
        uint64_t site = (uint64_t)read_number(&at, false, false, &first);
        entry->amount.value = read_number(&at, true, false, &second);
        entry->amount.count = read_number(&at, true, true, &last);
        entry->born = last == ',' ? (uint32_t)read_number(&at, false, false, &last) : 0;
        entry->site = (uint32_t)site;
        good = good && first == ',' && second == ',' && last == ']' && site < unpacker->site_count;
    }
    unpacker->entries.count = good ? (size_t)(entry - unpacker->entries.items) : 0;
    return good && at == text + size && at[-1] == ']';
}

/* Takes many rows at once, so that threads seldom wait for each other. */
static void fetch_rows(struct unpacker *unpacker) {
    unpacker->text.count = unpacker->fetched.count = unpacker->next = 0;
    pthread_mutex_lock(&unpacker->query.sql->lock);
    while (unpacker->text.count < FETCH_BYTES &&
           !(unpacker->is_done = !stmt_next(&unpacker->query))) {
        struct fetched_row row = {.epoch = stmt_int(&unpacker->query, 0),
                                  .start = unpacker->text.count};
        const void *bytes = stmt_bytes(&unpacker->query, 1, &row.size);
        array_reserve(&unpacker->text, row.start + row.size + TEXT_SLACK);
        memset(mempcpy(unpacker->text.items + row.start, bytes, row.size), 0, TEXT_SLACK);
        unpacker->text.count += row.size + TEXT_SLACK;
        array_push(&unpacker->fetched, row);
    }
    pthread_mutex_unlock(&unpacker->query.sql->lock);
}

bool unpacker_next(struct unpacker *unpacker) {
    if (unpacker->next == unpacker->fetched.count && !unpacker->is_done)
        fetch_rows(unpacker);
    if (unpacker->next == unpacker->fetched.count)
        return false;
    struct fetched_row row = unpacker->fetched.items[unpacker->next++];
    unpacker->epoch = row.epoch;
    if (parse_entries(unpacker, unpacker->text.items + row.start, row.size))
        return true;
    pthread_mutex_lock(&unpacker->query.sql->lock);
    sql_corrupt(unpacker->query.sql, "packed entries are malformed");
    pthread_mutex_unlock(&unpacker->query.sql->lock);
    return false;
}

void unpacker_close(struct unpacker *unpacker) {
    pthread_mutex_lock(&unpacker->query.sql->lock);
    stmt_give_back(&unpacker->query, unpacker->query_text);
    pthread_mutex_unlock(&unpacker->query.sql->lock);
    array_free(&unpacker->entries);
    array_free(&unpacker->text);
    array_free(&unpacker->fetched);
}

size_t packed_count_epochs(struct sql *sql, struct packed_key key, int64_t last_epoch) {
    pthread_mutex_lock(&sql->lock);
    struct stmt query =
        stmt_prepare(sql, "SELECT count(DISTINCT epoch) FROM packed"
                          " WHERE epoch BETWEEN ?1 AND ?4 AND kind = ?2 AND metric_id = ?3");
    packed_bind_key(&query, key);
    stmt_bind_int(&query, last_epoch);
    size_t count = stmt_next(&query) ? (size_t)stmt_int(&query, 0) : 0;
    stmt_finish(&query);
    pthread_mutex_unlock(&sql->lock);
    return count;
}
