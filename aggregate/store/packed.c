#include "aggregate/store/packed.h"

#include "base/digits.h"

enum { ROW_BYTES = 1 << 18, ENTRY_ROOM = 5 * DIGITS_ROOM };

static const char *const kind_names[PACKED_KINDS] = {[PACKED_TOTAL] = "total",
                                                     [PACKED_CHANGE] = "change",
                                                     [PACKED_RISE] = "rise",
                                                     [PACKED_LIFETIME] = "lifetime"};

static void bind_key(struct stmt *stmt, struct packed_key key) {
    if (key.epoch == PACKED_NO_EPOCH)
        stmt_bind_null(stmt);
    else
        stmt_bind_int(stmt, key.epoch);
    stmt_bind_text(stmt, kind_names[key.kind]);
    stmt_bind_int(stmt, key.metric);
}

void packer_open(struct packer *packer, struct sql *sql) {
    *packer = (struct packer){.insert = stmt_prepare(sql, "INSERT INTO packed VALUES (?, ?, ?, ?)"),
                              .text = memory_new(char, ROW_BYTES + ENTRY_ROOM)};
    packer->at = packer->text;
}

void packer_flush(struct packer *packer) {
    if (packer->at == packer->text)
        return;
    packer->text[0] = '[';
    *packer->at++ = ']';
    bind_key(&packer->insert, packer->key);
    stmt_bind_bytes(&packer->insert, packer->text, (size_t)(packer->at - packer->text));
    stmt_next(&packer->insert);
    packer->at = packer->text;
}

void packer_begin(struct packer *packer, struct packed_key key) {
    packer_flush(packer);
    packer->key = key;
}

static ALWAYS_INLINE char *write_field(char *at, char before, int64_t value) {
    *at = before;
    return digits_write(at + 1, value);
}

void packer_add(struct packer *packer, struct entry entry) {
    if (amount_is_zero(entry.amount))
        return;
    char *at = packer->at;
    *at++ = ',';
    at = write_field(at, '[', entry.site);
    at = write_field(at, ',', entry.amount.value);
    at = write_field(at, ',', entry.amount.count);
    if (packer->key.kind == PACKED_LIFETIME)
        at = write_field(at, ',', entry.born);
    *at++ = ']';
    packer->at = at;
    if (at - packer->text >= ROW_BYTES)
        packer_flush(packer);
}

void packer_close(struct packer *packer) {
    stmt_finish(&packer->insert);
    g_clear_pointer(&packer->text, g_free);
}

void unpacker_open(struct unpacker *unpacker, struct sql *sql, struct packed_key key,
                   int64_t last_epoch, size_t site_count) {
    static const char whole_run[] = "SELECT -1, entries FROM packed"
                                    " WHERE epoch IS ?1 AND kind = ?2 AND metric_id = ?3";
    static const char by_epoch[] = "SELECT epoch, entries FROM packed"
                                   " WHERE epoch BETWEEN ?1 AND ?4 AND kind = ?2 AND metric_id = ?3"
                                   " ORDER BY epoch";
    bool ranged = key.epoch != PACKED_NO_EPOCH;
    *unpacker = (struct unpacker){.query = stmt_prepare(sql, ranged ? by_epoch : whole_run),
                                  .site_count = site_count};
    bind_key(&unpacker->query, key);
    if (ranged)
        stmt_bind_int(&unpacker->query, last_epoch);
}

/* Reads the separator `before` and a number. Anything else sets *at to an empty string. */
static ALWAYS_INLINE int64_t read_field(const char **at, char before) {
    const char *next = *at;
    if (G_UNLIKELY(*next++ != before)) {
        *at = "";
        return 0;
    }
    uint64_t negative = *next == '-', value = 0;
    next += negative;
    for (unsigned digit; (digit = (unsigned)(*next - '0')) < 10; next++)
        value = value * 10 + digit;
    *at = next;
    return (int64_t)((value ^ -negative) + negative);
}

static bool parse_entries(struct unpacker *unpacker, const char *at) {
    unpacker->entries.count = 0;
    if (*at != '[')
        return false;
    do {
        at++;
        uint64_t site = (uint64_t)read_field(&at, '[');
        struct entry entry = {.site = (uint32_t)site};
        entry.amount.value = read_field(&at, ',');
        entry.amount.count = read_field(&at, ',');
        if (*at == ',')
            entry.born = (uint32_t)read_field(&at, ',');
        if (*at++ != ']' || site >= unpacker->site_count)
            return false;
        array_push(&unpacker->entries, entry);
    } while (*at == ',');
    return g_str_equal(at, "]");
}

bool unpacker_next(struct unpacker *unpacker) {
    if (!stmt_next(&unpacker->query))
        return false;
    unpacker->epoch = stmt_int(&unpacker->query, 0);
    return parse_entries(unpacker, stmt_text(&unpacker->query, 1)) ||
           sql_corrupt(unpacker->query.sql, "packed entries are malformed");
}

void unpacker_close(struct unpacker *unpacker) {
    stmt_finish(&unpacker->query);
    array_free(&unpacker->entries);
}

size_t packed_count_epochs(struct sql *sql, struct packed_key key, int64_t last_epoch) {
    struct stmt query =
        stmt_prepare(sql, "SELECT count(DISTINCT epoch) FROM packed"
                          " WHERE epoch BETWEEN ?1 AND ?4 AND kind = ?2 AND metric_id = ?3");
    bind_key(&query, key);
    stmt_bind_int(&query, last_epoch);
    size_t count = stmt_next(&query) ? (size_t)stmt_int(&query, 0) : 0;
    stmt_finish(&query);
    return count;
}
