#include "aggregate/store/packed.h"

#include "base/digits.h"

enum { ROW_BYTES = 1 << 18, ENTRY_ROOM = 5 * DIGITS_ROOM, TEXT_SLACK = 32 };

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

/* The number that begins a word of text, if it has fewer than eight digits; *length says. */
static ALWAYS_INLINE uint64_t leading_number(uint64_t text, size_t *length) {
    uint64_t others =
        ((text + 0x4646464646464646) | (text - 0x3030303030303030)) & 0x8080808080808080;
    *length = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    uint64_t digits = (text & 0x0f0f0f0f0f0f0f0f) << (-*length * 8 & 63);
    digits = (digits * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
    digits = (digits * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
    return digits * (1 + (UINT64_C(10000) << 32)) >> 32;
}

/* Reads a number, and gives the character after it. Eight more bytes must be readable. */
static ALWAYS_INLINE int64_t read_number(const char **at, bool is_signed, char *after) {
    uint64_t negative = is_signed && **at == '-', text;
    const char *next = *at + negative;
    size_t length;
    memcpy(&text, next, sizeof text);
    uint64_t value = leading_number(GUINT64_FROM_LE(text), &length);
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
        uint64_t site = (uint64_t)read_number(&at, false, &first);
        entry->amount.value = read_number(&at, true, &second);
        entry->amount.count = read_number(&at, true, &last);
        entry->born = last == ',' ? (uint32_t)read_number(&at, false, &last) : 0;
        entry->site = (uint32_t)site;
        good = good && first == ',' && second == ',' && last == ']' && site < unpacker->site_count;
    }
    unpacker->entries.count = good ? (size_t)(entry - unpacker->entries.items) : 0;
    return good && at == text + size && at[-1] == ']';
}

bool unpacker_next(struct unpacker *unpacker) {
    if (!stmt_next(&unpacker->query))
        return false;
    unpacker->epoch = stmt_int(&unpacker->query, 0);
    size_t size;
    const void *bytes = stmt_bytes(&unpacker->query, 1, &size);
    array_reserve(&unpacker->text, size + TEXT_SLACK);
    memset(mempcpy(unpacker->text.items, bytes, size), 0, TEXT_SLACK);
    return parse_entries(unpacker, unpacker->text.items, size) ||
           sql_corrupt(unpacker->query.sql, "packed entries are malformed");
}

void unpacker_close(struct unpacker *unpacker) {
    stmt_finish(&unpacker->query);
    array_free(&unpacker->entries);
    array_free(&unpacker->text);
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
