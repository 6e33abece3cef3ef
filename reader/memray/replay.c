#include "reader/memray/replay.h"

#include "base/quantity.h"
#include "model/limits.h"
#include "reader/memray/calls.h"
#include "reader/memray/totals.h"

struct replay {
    struct memray_decoder *decoder;
    struct capture *capture;
    struct memray_definitions definitions;
    struct memray_tree tree;
    uint16_t objects; /* metric */
    uint64_t events, failed_allocations;
    struct memray_calls calls;
};

static bool switch_thread(struct replay *replay, uint64_t id) {
    if (!memray_calls_switch(&replay->calls, id))
        return false;
    if (!replay->decoder->header.aggregated)
        capture_emit(replay->capture,
                     (struct event){.kind = EVENT_THREAD, .thread = replay->calls.thread_index});
    return true;
}

static bool allocation(struct replay *replay, const struct memray_record *record) {
    replay->events++;
    if (record->address == 0) {
        replay->failed_allocations += record->allocator < ALLOCATORS;
        return true;
    }
    struct event event = {.address = record->address, .size = (int64_t)record->size};
    if (memray_is_free(record->allocator)) {
        event.kind = EVENT_FREE;
    } else if (record->size > LIMIT_BLOCK_BYTES) {
        return stream_invalid(replay->decoder->stream,
                              "the file is corrupt: an allocation is larger than %s",
                              quantity_size(LIMIT_BLOCK_BYTES).text);
    } else if (record->allocator == MEMRAY_MUNMAP) {
        event.kind = EVENT_UNMAP;
    } else {
        event.kind = record->allocator == ALLOCATOR_MMAP ? EVENT_MAP : EVENT_ALLOCATE;
        event.site = memray_calls_site(&replay->calls, record->allocator, record->node);
    }
    if (event.site != NO_SITE)
        capture_emit(replay->capture, event);
    return event.site != NO_SITE;
}

static bool snapshot(struct replay *replay, const struct memray_record *record) {
    if (record->time_ms > LIMIT_TIME_NS / NS_PER_MS ||
        (record->size | record->heap) > LIMIT_BLOCK_BYTES)
        return stream_invalid(replay->decoder->stream,
                              "the file is corrupt: a snapshot's time or size is impossible");
    if (replay->decoder->header.aggregated)
        capture_emit(replay->capture,
                     (struct event){.kind = EVENT_HEAP_SIZE, .size = (int64_t)record->heap});
    capture_emit(replay->capture, (struct event){.kind = EVENT_SNAPSHOT,
                                                 .time_ns = MAX(record->time_ms, 0) * NS_PER_MS,
                                                 .size = (int64_t)record->size});
    return true;
}

static bool object(struct replay *replay, const struct memray_record *record) {
    if (!replay->decoder->header.tracks_objects)
        return stream_invalid(replay->decoder->stream,
                              "the file is corrupt: an object record, but objects are not tracked");
    struct event event = {.address = record->address, .metric = replay->objects};
    event.kind = record->type == MEMRAY_OBJECT_END ? EVENT_OBJECT_END : EVENT_OBJECT_NEW;
    if (record->type == MEMRAY_SURVIVOR && !switch_thread(replay, 0))
        return false;
    if (event.kind == EVENT_OBJECT_NEW &&
        (event.site = memray_calls_site(&replay->calls, ALLOCATOR_NONE, record->node)) == NO_SITE)
        return false;
    if (event.address)
        capture_emit(replay->capture, event);
    return true;
}

static bool take(struct replay *replay, const struct memray_record *record) {
    struct capture *capture = replay->capture;
    const GString *name = replay->decoder->name;
    switch (record->type) {
    case MEMRAY_ALLOCATION:
        return allocation(replay, record);
    case MEMRAY_PUSH:
        return memray_calls_push(&replay->calls, record);
    case MEMRAY_POP:
        return memray_calls_pop(&replay->calls, record->count);
    case MEMRAY_THREAD_SWITCH:
        return switch_thread(replay, record->id);
    case MEMRAY_THREAD_NAME:
        capture->thread_names.items[replay->calls.thread_index] =
            capture_name(capture, name->str, name->len);
        return capture_within_limits(capture, replay->decoder->stream);
    case MEMRAY_SNAPSHOT:
        return snapshot(replay, record);
    case MEMRAY_OBJECT_NEW:
    case MEMRAY_OBJECT_END:
    case MEMRAY_SURVIVOR:
        return object(replay, record);
    case MEMRAY_STACK_NODE:
        return memray_tree_add_node(&replay->tree, &replay->definitions, record->id, record->node);
    case MEMRAY_TOTALS:
        return memray_tree_add_totals(&replay->tree, &replay->definitions);
    default: {
        bool defined = memray_define(&replay->definitions, record);
        memray_calls_refresh(&replay->calls);
        return defined;
    }
    }
}

/* Where a run of common records puts its events. */
struct outlet {
    struct event *next;
    uint64_t last_allocated; /* the address in the event before `next`, if that allocates; or 0 */
};

/* Half of all blocks are freed by the very next event. Such a pair becomes one event. */
static ALWAYS_INLINE void put_free(struct outlet *out, uint64_t address) {
    if (address == out->last_allocated)
        out->next[-1].kind = EVENT_TEMPORARY;
    else
        event_put(out->next++, (struct event){.kind = EVENT_FREE, .address = address});
    out->last_allocated = 0;
}

/* As allocation(), for a block of under 2 GB at a site that is known. Declines any other; no site
 * is ever known for a free or an unmap. */
static ALWAYS_INLINE bool try_allocation(struct replay *replay, struct memray_decoder *decoder,
                                         enum memray_layout layout, struct memray_cursor *cursor,
                                         struct outlet *out) {
    unsigned tag = *cursor->at;
    uint64_t address, node;
    unsigned allocator =
        decoder->allocators[memray_read_address(decoder, layout, cursor, &address)];
    if (G_UNLIKELY(!address))
        return false;
    if (memray_ends_at_address(layout, tag, allocator)) {
        put_free(out, address);
        return true;
    }
    uint64_t size = memray_read_size(layout, tag, cursor, &node);
    uint32_t site;
    if (G_UNLIKELY(1U << allocator & (1U << ALLOCATOR_NONE | 1U << ALLOCATOR_MMAP) ||
                   size > INT32_MAX ||
                   !memray_calls_try_site(&replay->calls, allocator, node, &site)))
        return false;
    event_put(out->next++,
              (struct event){
                  .kind = EVENT_ALLOCATE, .address = address, .size = (int64_t)size, .site = site});
    out->last_allocated = address;
    return true;
}

/* Takes records that lie well within the window, up to the first that needs take(). The loop calls
 * nothing, so its state stays in registers. A record is at least a byte and gives at most one
 * event, so the sink needs no check. */
static ALWAYS_INLINE void replay_run(struct replay *replay, enum memray_layout layout) {
    struct memray_decoder *decoder = replay->decoder;
    struct stream *stream = decoder->stream;
    struct event_sink *sink = capture_room(replay->capture, SINK_LEAST_ROOM);
    size_t safe_bytes = stream_available(stream) - MIN(stream_available(stream), STREAM_SLACK);
    const uint8_t *limit = stream->at + MIN(safe_bytes, (size_t)(sink->end - sink->next));
    struct outlet out = {.next = sink->next};
    struct memray_cursor cursor = decoder->cursor;
    for (cursor.at = stream->at; G_LIKELY(cursor.at < limit);) {
        struct memray_cursor next = cursor;
        if (G_LIKELY(memray_is_allocation(layout, *next.at))) {
            if (G_UNLIKELY(!try_allocation(replay, decoder, layout, &next, &out)))
                break;
            replay->events++;
        } else if (memray_is_push(layout, *next.at)) {
            if (!memray_calls_try_push(&replay->calls, memray_read_key(layout, &next)))
                break;
        } else if (!memray_is_pop(layout, *next.at) ||
                   !memray_calls_try_pop(&replay->calls, memray_read_pop(layout, &next))) {
            break;
        }
        cursor = next;
        stream->at = next.at;
    }
    cursor.at = NULL; /* the stream has the place, and a second copy would cost a register */
    decoder->cursor = cursor;
    sink->next = out.next;
}

static void replay_cached_run(struct replay *replay) {
    replay_run(replay, MEMRAY_CACHED);
}

static void replay_native_run(struct replay *replay) {
    replay_run(replay, MEMRAY_CACHED_NATIVE);
}

static void replay_nibbles_run(struct replay *replay) {
    replay_run(replay, MEMRAY_NIBBLES);
}

static void (*const runs[])(struct replay *) = {[MEMRAY_NIBBLES] = replay_nibbles_run,
                                                [MEMRAY_CACHED] = replay_cached_run,
                                                [MEMRAY_CACHED_NATIVE] = replay_native_run};

static void replay_records(struct replay *replay) {
    struct memray_decoder *decoder = replay->decoder;
    struct memray_record record = {.type = MEMRAY_POP};
    uint64_t offset;
    do {
        if (runs[decoder->layout] && !decoder->segments_due)
            runs[decoder->layout](replay);
        offset = stream_offset(decoder->stream);
    } while (memray_next(decoder, &record) && record.type != MEMRAY_TRAILER &&
             take(replay, &record));
    memray_decoder_finish(decoder, replay->capture, offset, record.type == MEMRAY_TRAILER,
                          replay->events);
}

static void replay_free(struct replay *replay) {
    memray_calls_free(&replay->calls);
    array_free(&replay->tree.nodes);
    memray_definitions_free(&replay->definitions);
    g_free(replay);
}

void memray_replay(struct memray_decoder *decoder, struct capture *capture) {
    struct replay *replay = memory_new(struct replay, 1);
    replay->decoder = decoder;
    replay->capture = capture;
    replay->definitions = (struct memray_definitions){.decoder = decoder, .capture = capture};
    memray_calls_init(&replay->calls, &replay->definitions);
    if (decoder->header.aggregated)
        memray_tree_init(&replay->tree, capture);
    if (decoder->header.tracks_objects)
        replay->objects = capture_metric(capture, METRIC_OBJECTS, "count", false);
    switch_thread(replay, 0);
    int64_t length_ms = decoder->header.end_ms - decoder->header.start_ms;
    capture_emit(capture, (struct event){.kind = EVENT_LENGTH, .time_ns = length_ms * NS_PER_MS});

    replay_records(replay);
    if (replay->failed_allocations)
        facts_add(&capture->facts, FACT_WARNING, "%s failed and took no memory; not counted",
                  quantity_counted((int64_t)replay->failed_allocations, "allocation").text);
    replay_free(replay);
}
