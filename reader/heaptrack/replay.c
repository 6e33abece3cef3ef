#include "reader/heaptrack/replay.h"

#include "base/quantity.h"
#include "model/limits.h"
#include "reader/symbols/demangle.h"

#include <inttypes.h>

enum { MOST_SUPPRESSIONS = 100000, PAIR_SHIFT = 36, RECORDS_PER_CHECK = 64, BATCH_CHANGES = 128 };

/* The frames of a code address, innermost first, as a slice of `frames`. */
struct address {
    uint32_t first, count;
};

struct node {
    uint32_t stack, depth;
};

/* Makes up block addresses, since the file has none: the block's pair of size and stack, and its
 * place among the pair's live blocks. Those are alike, so a free takes the newest. */
struct pair {
    int64_t size;
    uint32_t site, live;
};

struct change {
    uint32_t pair;
    bool allocates;
};

struct replay {
    struct heaptrack_decoder *decoder;
    struct stream *stream;
    struct capture *capture;
    id_array strings, frames;
    ARRAY(struct address) addresses;
    ARRAY(struct node) nodes;
    ARRAY(struct pair) pairs;
    uint32_t context;
    int64_t page_bytes, time_ns, rss_bytes, unmatched_frees;
    bool snapshot_due; /* held back, because its resident size comes on the next line */
    bool attached;
    size_t records, suppressions;
};

static bool is_defined(struct replay *replay, uint64_t number, size_t count, const char *what) {
    return G_LIKELY(number < count) ||
           stream_invalid(replay->stream,
                          "line %zu refers to %s 0x%" PRIx64 ", which is not defined",
                          replay->decoder->lines.number, what, number);
}

static uint32_t string_at(struct replay *replay, size_t field) {
    uint64_t number =
        field < replay->decoder->numbers.count ? replay->decoder->numbers.items[field] : 0;
    return is_defined(replay, number, replay->strings.count, "string")
               ? replay->strings.items[number]
               : 0;
}

static uint32_t function_at(struct replay *replay, size_t field) {
    return demangle_name(replay->capture, string_at(replay, field));
}

static bool is_operator_new(const char *function) {
    static const char *const names[] = {
        "operator new(unsigned long)", "operator new[](unsigned long)",
        "operator new(unsigned int)", "operator new[](unsigned int)", NULL};
    return g_strv_contains(names, function);
}

static void add_address(struct replay *replay) {
    enum { MODULE = 1, FIRST_FRAME = 2, FRAME_FIELDS = 3 };
    struct catalog *catalog = &replay->capture->catalog;
    const uint64_t *numbers = replay->decoder->numbers.items;
    size_t count = replay->decoder->numbers.count;
    struct address address = {.first = (uint32_t)replay->frames.count};
    bool left_out = is_operator_new(names_text(&catalog->names, function_at(replay, FIRST_FRAME)));
    for (size_t at = FIRST_FRAME; !left_out && (at == FIRST_FRAME || at < count);
         at += FRAME_FIELDS) {
        struct frame frame = {.function = function_at(replay, at),
                              .file = string_at(replay, at + 1),
                              .module = string_at(replay, MODULE),
                              .line = at + 2 < count ? (int32_t)MIN(numbers[at + 2], INT32_MAX) : 0,
                              .kind = FRAME_NATIVE,
                              .flags = at + FRAME_FIELDS < count ? FRAME_INLINED : 0};
        if (!frame.function)
            frame.function = names_printf(&catalog->names, "0x%" PRIx64, numbers[0]);
        array_push(&replay->frames, catalog_frame(catalog, frame));
        address.count++;
    }
    array_push(&replay->addresses, address);
}

static void add_node(struct replay *replay, uint64_t address_number, uint64_t parent) {
    if (!is_defined(replay, address_number, replay->addresses.count, "code address") ||
        !is_defined(replay, parent, replay->nodes.count, "stack node"))
        return;
    struct address address = replay->addresses.items[address_number];
    struct node node = replay->nodes.items[address_number ? parent : 0];
    node.depth += address.count;
    if (!capture_depth_allowed(replay->stream, node.depth))
        return;
    for (uint32_t i = address.count; i-- > 0;)
        node.stack = stacks_push(&replay->capture->catalog.stacks, node.stack,
                                 replay->frames.items[address.first + i]);
    array_push(&replay->nodes, node);
}

static void add_pair(struct replay *replay, uint64_t size, uint64_t node) {
    if (size > LIMIT_BLOCK_BYTES)
        stream_invalid(replay->stream, "an allocation is larger than the limit of %s",
                       quantity_size(LIMIT_BLOCK_BYTES).text);
    if (!is_defined(replay, node, replay->nodes.count, "stack node"))
        return;
    struct capture_site site = {.stack = replay->nodes.items[node].stack,
                                .context = replay->context};
    array_push(&replay->pairs,
               (struct pair){.size = (int64_t)size, .site = capture_site(replay->capture, site)});
}

static void emit_snapshot(struct replay *replay) {
    capture_emit(replay->capture, (struct event){.kind = EVENT_SNAPSHOT,
                                                 .time_ns = replay->time_ns,
                                                 .size = replay->rss_bytes});
    replay->snapshot_due = false;
    replay->rss_bytes = 0;
}

static ALWAYS_INLINE void take_change(struct replay *replay, struct change change) {
    struct pair *pair = &replay->pairs.items[change.pair];
    if (G_UNLIKELY((pair->live | change.allocates) == 0)) {
        replay->unmatched_frees++;
        return;
    }
    pair->live -= !change.allocates;
    capture_emit(replay->capture,
                 (struct event){.kind = change.allocates ? EVENT_ALLOCATE : EVENT_FREE,
                                .address = ((uint64_t)change.pair + 1) << PAIR_SHIFT | pair->live,
                                .size = pair->size,
                                .site = pair->site});
    pair->live += change.allocates;
}

static void take_changes(struct replay *replay, const struct change *changes, size_t count) {
    if (count && replay->snapshot_due)
        emit_snapshot(replay);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && changes[i].pair == changes[i + 1].pair &&
            changes[i].allocates > changes[i + 1].allocates) {
            const struct pair *pair = &replay->pairs.items[changes[i++].pair];
            capture_emit(
                replay->capture,
                (struct event){.kind = EVENT_TEMPORARY, .size = pair->size, .site = pair->site});
        } else {
            take_change(replay, changes[i]);
        }
    }
}

/* Takes the `+` and `-` lines up to the next line of another kind. They are read a batch ahead,
 * so that their pairs are in the cache by the time they are needed. */
static void take_run_of_changes(struct replay *replay) {
    struct change changes[BATCH_CHANGES];
    size_t count;
    do {
        for (count = 0; count < BATCH_CHANGES; count++) {
            uint64_t pair;
            int type = heaptrack_next_event(replay->decoder, &pair);
            if (!type || !is_defined(replay, pair, replay->pairs.count, "allocation"))
                break;
            __builtin_prefetch(&replay->pairs.items[pair]);
            changes[count] = (struct change){(uint32_t)pair, type == HEAPTRACK_ALLOCATE};
        }
        take_changes(replay, changes, count);
    } while (count == BATCH_CHANGES);
}

static void set_clock(struct replay *replay, uint64_t time_ms) {
    if (time_ms >= LIMIT_TIME_NS / NS_PER_MS) {
        stream_invalid(replay->stream, "the time on line %zu is out of range",
                       replay->decoder->lines.number);
        return;
    }
    if (replay->snapshot_due)
        emit_snapshot(replay);
    replay->time_ns = MAX(replay->time_ns, (int64_t)time_ms * NS_PER_MS);
    replay->capture->duration_ns = replay->time_ns + NS_PER_MS;
    replay->snapshot_due = true;
}

static void set_rss(struct replay *replay, uint64_t pages) {
    int64_t bytes;
    if (__builtin_mul_overflow(pages, replay->page_bytes, &bytes) || bytes > LIMIT_BLOCK_BYTES)
        stream_invalid(replay->stream, "the resident size on line %zu is out of range",
                       replay->decoder->lines.number);
    else
        replay->rss_bytes = MAX(replay->rss_bytes, bytes);
}

static void take_text(struct replay *replay, enum heaptrack_type type, const char *text) {
    struct capture *capture = replay->capture;
    if (type == HEAPTRACK_STRING) {
        array_push(&replay->strings, capture_name(capture, text, strlen(text)));
    } else if (type == HEAPTRACK_COMMAND) {
        facts_add(&capture->facts, FACT_COMMAND, "%s", text);
    } else if (type == HEAPTRACK_SUPPRESSION && !lines_is_filler(text) &&
               replay->suppressions++ < MOST_SUPPRESSIONS) {
        capture->text_bytes += strlen(text);
        facts_add(&capture->facts, FACT_SUPPRESSION, "%s", text);
    }
}

static void take_record(struct replay *replay) {
    const struct heaptrack_decoder *decoder = replay->decoder;
    const uint64_t *numbers = decoder->numbers.items;
    switch (decoder->type) {
    case HEAPTRACK_SYSTEM:
        replay->page_bytes = (int64_t)MIN(numbers[0], LIMIT_BLOCK_BYTES);
        break;
    case HEAPTRACK_ADDRESS:
        add_address(replay);
        break;
    case HEAPTRACK_NODE:
        add_node(replay, numbers[0], numbers[1]);
        break;
    case HEAPTRACK_PAIR:
        add_pair(replay, numbers[0], numbers[1]);
        break;
    case HEAPTRACK_ALLOCATE:
    case HEAPTRACK_FREE:
        if (is_defined(replay, numbers[0], replay->pairs.count, "allocation"))
            take_changes(
                replay, &(struct change){(uint32_t)numbers[0], decoder->type == HEAPTRACK_ALLOCATE},
                1);
        break;
    case HEAPTRACK_CLOCK:
        set_clock(replay, numbers[0]);
        break;
    case HEAPTRACK_RSS:
        set_rss(replay, numbers[0]);
        break;
    case HEAPTRACK_ATTACHED:
        replay->attached = true;
        break;
    default:
        take_text(replay, decoder->type, decoder->text);
    }
}

/* The limits are checked only now and then: there are millions of records, each small. */
static bool within_limits(struct replay *replay) {
    if (++replay->records % RECORDS_PER_CHECK)
        return true;
    size_t most = MAX(MAX(replay->strings.count, replay->frames.count),
                      MAX(replay->addresses.count, MAX(replay->nodes.count, replay->pairs.count)));
    return most <= LIMIT_ROWS
               ? capture_within_limits(replay->capture, replay->stream)
               : stream_invalid(replay->stream, "more than the limit of %s records of one kind",
                                quantity_count(LIMIT_ROWS).text);
}

static void add_warnings(const struct replay *replay) {
    fact_list *facts = &replay->capture->facts;
    if (replay->attached)
        facts_add(facts, FACT_WARNING,
                  "heaptrack attached to a running process: earlier allocations are missing, and "
                  "what was in use when it detached counts as left at the end");
    if (replay->unmatched_frees)
        facts_add(facts, FACT_WARNING, "ignored %s of memory that was not allocated",
                  quantity_counted(replay->unmatched_frees, "free").text);
}

void heaptrack_replay(struct heaptrack_decoder *decoder, struct capture *capture) {
    struct replay replay = {.decoder = decoder,
                            .stream = decoder->lines.stream,
                            .capture = capture,
                            .context = capture_context(capture, (struct context){0})};
    /* In these three tables, number 0 is "none". */
    array_resize(&replay.strings, 1);
    array_resize(&replay.addresses, 1);
    array_resize(&replay.nodes, 1);
    while (heaptrack_next(decoder)) {
        take_record(&replay);
        if (replay.stream->fault || !within_limits(&replay))
            break;
        take_run_of_changes(&replay);
        if (replay.stream->fault)
            break;
    }
    if (replay.snapshot_due || replay.rss_bytes)
        emit_snapshot(&replay);
    add_warnings(&replay);
    array_free(&replay.strings);
    array_free(&replay.frames);
    array_free(&replay.addresses);
    array_free(&replay.nodes);
    array_free(&replay.pairs);
}
