#include "tracer/collector/drain.h"

#include "tracer/census/segment.h"

/* So many words are taken between looks at the room that is left in the output. */
enum { BATCH_WORDS = 1 << 8, MOST_BYTES_PER_WORD = 24, CACHED_ROWS = 1 << 18 };

/* A block that was never recorded has the number 0. */
static ALWAYS_INLINE uint8_t *end_block(struct trace_numbering *numbering, uint64_t number,
                                        uint8_t *out) {
    if (!number)
        return out;
    *out++ = TRACE_BLOCK_END;
    return trace_put_number(out, trace_name_end(numbering, number));
}

/* `what` is the size above the function's byte. */
static ALWAYS_INLINE uint8_t *begin_block(struct trace_numbering *numbering, uint64_t what,
                                          uint32_t node, uint8_t *out) {
    numbering->newest++;
    *out++ = node == numbering->nodes ? TRACE_NEWEST_BLOCK : TRACE_BLOCK;
    out = trace_put_number(out, what >> 8);
    if (node != numbering->nodes)
        out = trace_put_number(out, node);
    *out++ = what & 0x7f;
    return out;
}

/* A block that was still at a new one's address was freed unseen. */
static ALWAYS_INLINE uint8_t *end_replaced(struct drain *drain, struct trace_numbering *numbering,
                                           uint64_t number, uint8_t *out) {
    if (G_UNLIKELY(number))
        drain->unseen_frees += drain->starts_late;
    return end_block(numbering, number, out);
}

static ALWAYS_INLINE uint8_t *add_block(struct drain *drain, struct trace_numbering *numbering,
                                        uint64_t address, uint64_t what, uint32_t node,
                                        uint8_t *out) {
    struct live_block block = {numbering->newest + 1, node, census_size_code(what >> 8)};
    out = end_replaced(drain, numbering, live_add(&drain->live, address, block), out);
    return begin_block(numbering, what, node, out);
}

/* One that is freed by the very next entry, as many are, need not be listed. */
static ALWAYS_INLINE uint8_t *pass_block(struct drain *drain, struct trace_numbering *numbering,
                                         uint64_t address, uint64_t what, uint32_t node,
                                         uint8_t *out) {
    out = end_replaced(drain, numbering, live_remove(&drain->live, address), out);
    out = begin_block(numbering, what, node, out);
    return end_block(numbering, numbering->newest, out);
}

/* A record as the program wrote it, but that a native node names its parent by distance. */
static uint8_t *add_record(struct trace_numbering *numbering, const uint8_t *at, size_t size,
                           uint8_t *out) {
    enum { NODE_BITS = 35 };
    const uint8_t *end = at + size;
    uint8_t tag = size ? *at : 0;
    if (tag == TRACE_NATIVE_NODE) {
        uint64_t parent = 0;
        bool goes_on = true;
        at++;
        for (int shift = 0; goes_on && at < end && shift < NODE_BITS; shift += 7) {
            parent |= (uint64_t)(*at & 0x7f) << shift;
            goes_on = *at++ & 0x80;
        }
        *out++ = TRACE_NEAR_NODE;
        out = trace_put_number(out, numbering->nodes - parent);
    }
    numbering->nodes += trace_is_node(tag);
    return mempcpy(out, at, (size_t)(end - at));
}

/* In a large heap each step of a lookup misses the cache, so a run of frees takes each step
 * together. */
static void prefetch_frees(struct live_blocks *live, const uint64_t *at, const uint64_t *end) {
    uint32_t *slots[BATCH_WORDS];
    size_t count = 0;
    for (uint64_t kind;
         at < end && ((kind = *at >> CHANNEL_KIND_SHIFT) == CHANNEL_FREE || kind == CHANNEL_SMALL);
         at += 1 + (kind == CHANNEL_SMALL)) {
        uint64_t address = channel_operand(*at);
        if (kind == CHANNEL_FREE) {
            uint32_t leaf = *live_leaf_of(live, address);
            __builtin_prefetch(slots[count++] = live_slot(live, leaf, address), 1);
        }
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&live->rows.items[*slots[i]], 1);
}

static void end_unseen(struct drain *drain, uint64_t address, struct writer *writer) {
    uint64_t number = live_remove(&drain->live, address);
    if (!number)
        return;
    uint8_t record[2 * MOST_BYTES_PER_WORD];
    writer_add_bytes(writer, record,
                     (size_t)(end_block(&drain->numbering, number, record) - record));
    drain->unseen_frees++;
}

/* Ends the blocks that begin in a new one. */
static void end_overlapped(struct drain *drain, uint64_t address, uint64_t size,
                           struct writer *writer) {
    enum { GRAIN = 1 << LIVE_GRAIN_BITS, LEAF = 1 << LIVE_LEAF_BITS, MOST_SEARCHED = 1 << 20 };
    for (uint64_t at = address; at < address + MIN(size, MOST_SEARCHED); at += GRAIN) {
        if (*live_leaf_of(&drain->live, at))
            end_unseen(drain, at, writer);
        else
            at |= LEAF - GRAIN;
    }
}

/* Takes the entries that begin before `end`. Gives the word after them, or NULL. */
static G_GNUC_NO_INLINE const uint64_t *drain_batch(struct drain *restrict drain,
                                                    const uint64_t *at, const uint64_t *end,
                                                    struct writer *writer) {
    array_reserve(&writer->pending,
                  writer->pending.count +
                      (size_t)(BATCH_WORDS + CHANNEL_ENTRY_WORDS) * MOST_BYTES_PER_WORD);
    if (drain->live.rows.count > CACHED_ROWS)
        prefetch_frees(&drain->live, at, end);
    struct trace_numbering numbering =
        drain->numbering; /* which the bytes that are written cannot alias */
    uint8_t *out = writer->pending.items + writer->pending.count;
    while (at && at < end) {
        __builtin_prefetch(at + 64);
        uint64_t word = *(const volatile uint64_t *)at, operand = channel_operand(word),
                 kind = word >> CHANNEL_KIND_SHIFT;
        if (kind == CHANNEL_FREE) {
            out = end_block(&numbering, live_remove(&drain->live, operand), out);
            at++;
        } else if (kind == CHANNEL_SMALL && at + 2 < end &&
                   at[2] == ((uint64_t)CHANNEL_FREE << CHANNEL_KIND_SHIFT | operand)) {
            out = pass_block(drain, &numbering, operand, at[1] >> 32, (uint32_t)at[1], out);
            at += 3;
        } else if (kind == CHANNEL_SMALL) {
            out = add_block(drain, &numbering, operand, at[1] >> 32, (uint32_t)at[1], out);
            at += 2;
        } else if (kind == CHANNEL_ALLOCATE) {
            out = add_block(drain, &numbering, operand, at[1], (uint32_t)at[2], out);
            at += 3;
        } else if (kind == CHANNEL_CENSUS) {
            censuses_begin(&drain->censuses, &drain->live, (int)operand, (uint32_t)at[1],
                           drain->now_ns);
            at += 2;
        } else if (kind == CHANNEL_RECORD && operand <= (CHANNEL_ENTRY_WORDS - 1) * sizeof *at) {
            out = add_record(&numbering, (const uint8_t *)(at + 1), operand, out);
            at += 1 + (operand + sizeof *at - 1) / sizeof *at;
        } else {
            at = NULL;
        }
    }
    drain->numbering = numbering;
    writer->pending.count = (size_t)(out - writer->pending.items);
    return at;
}

/* The same, with a new block's memory cleared of others first. Few programs free unseen, and those
 * soon get an address twice, so the slower way is taken only from then on. */
static const uint64_t *drain_warily(struct drain *drain, const uint64_t *at, const uint64_t *end,
                                    struct writer *writer) {
    while (at && at < end) {
        uint64_t kind = *at >> CHANNEL_KIND_SHIFT;
        if (kind == CHANNEL_SMALL || kind == CHANNEL_ALLOCATE)
            end_overlapped(drain, channel_operand(*at), at[1] >> (kind == CHANNEL_SMALL ? 40 : 8),
                           writer);
        at = drain_batch(drain, at, at + 1, writer);
    }
    return at;
}

bool drain_ring(struct drain *drain, struct channel_ring *ring, unsigned head,
                struct writer *writer) {
    unsigned tail = ring->tail;
    while (tail != head) {
        size_t waiting = head - tail, start = tail % CHANNEL_RING_WORDS;
        const uint64_t *first = ring->words + start;
        size_t count = MIN(MIN(waiting, CHANNEL_RING_WORDS - start), BATCH_WORDS);
        const uint64_t *next = waiting > CHANNEL_RING_WORDS
                                   ? NULL
                                   : (drain->unseen_frees ? drain_warily : drain_batch)(
                                         drain, first, first + count, writer);
        if (!next)
            return false;
        tail += (unsigned)(next - first);
    }
    if (drain->unseen_frees && !ring->misses_frees) /* the program reads its cache line often */
        ring->misses_frees = true;
    ring->most_blocks = drain->live.rows.count;
    ring->tail = tail;
    return true;
}
