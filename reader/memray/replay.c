#include "reader/memray/replay.h"

#include "base/quantity.h"
#include "reader/limits.h"
#include "reader/memray/totals.h"

/* A program repeats itself, so small direct-mapped caches answer most pushes and allocations
 * without a visit to the large tables. */
enum { CACHE_SLOTS = 1 << 13, FRAME_SLOTS = 1 << 11 };

enum { RUN_BYTES = SINK_LEAST_ROOM };

struct cached_call {
    uint64_t key;
    uint32_t caller, stack;
};

struct cached_frame {
    uint64_t key;
    uint32_t frame;
};

struct cached_site {
    uint64_t stack, context;
    uint32_t node, site;
};

/* The first two sites of a stack that has no native frames; nearly always, its only ones. */
struct plain_sites {
    uint32_t contexts[2], sites[2];
};

struct thread {
    ARRAY(struct memray_level) callers;
    struct memray_level level;
    uint64_t skipped_frames;
};

struct replay {
    struct memray_decoder *decoder;
    struct capture *capture;
    struct memray_definitions definitions;
    struct memray_tree tree;
    ARRAY(struct thread) threads;
    struct thread *thread;
    uint32_t thread_index;
    uint64_t thread_and_generation; /* never 0; the low byte is left for an allocator */
    uint16_t objects;               /* metric */
    uint64_t events, failed_allocations;
    ARRAY(struct plain_sites) plain_sites; /* by stack */
    struct cached_frame frames[FRAME_SLOTS];
    struct cached_call calls[CACHE_SLOTS];
    struct cached_site sites[CACHE_SLOTS];
};

static void note_context(struct replay *replay) {
    replay->thread_and_generation = (uint64_t)native_generation(&replay->capture->native) << 32 |
                                    (replay->thread_index + 1) << 8;
}

static bool switch_thread(struct replay *replay, uint64_t id) {
    const struct memray_header *header = &replay->decoder->header;
    replay->thread_index = capture_thread(replay->capture, id);
    array_resize(&replay->threads, replay->capture->thread_ids.count);
    replay->thread = &replay->threads.items[replay->thread_index];
    replay->thread->skipped_frames = id == header->main_thread ? header->skipped_frames : 0;
    note_context(replay);
    if (!header->aggregated)
        capture_emit(replay->capture,
                     (struct event){.kind = EVENT_THREAD, .thread = replay->thread_index});
    return replay->threads.count <= LIMIT_THREADS ||
           capture_within_limits(replay->capture, replay->decoder->stream);
}

/* A push in one word; 0 for one that does not fit, which is not cached. */
static ALWAYS_INLINE uint64_t key_of(uint64_t id, int64_t offset, bool is_entry) {
    uint64_t place = (uint64_t)offset + (1U << 29);
    return (id >> 32 | place >> 30) ? 0 : id << 32 | place << 2 | (uint64_t)is_entry << 1 | 1;
}

static G_GNUC_NO_INLINE bool push_uncached(struct replay *replay, uint64_t id, int64_t offset,
                                           bool is_entry) {
    struct stream *stream = replay->decoder->stream;
    struct thread *thread = replay->thread;
    uint64_t key = key_of(id, offset, is_entry);
    struct cached_frame *cached = &replay->frames[hash_word(key) % FRAME_SLOTS];
    if (!key || cached->key != key) {
        cached->key = key;
        if (!(replay->decoder->layout == MEMRAY_CACHED
                  ? memray_frame_in_code(&replay->definitions, id, offset, is_entry, &cached->frame)
                  : memray_frame_by_id(&replay->definitions, id, &cached->frame)))
            return false;
    }
    if (!capture_depth_allowed(stream, thread->callers.count))
        return false;
    thread->level = memray_call(&replay->capture->catalog, thread->level, cached->frame,
                                thread->callers.count <= thread->skipped_frames);
    return thread->level.stack < LIMIT_ROWS || capture_within_limits(replay->capture, stream);
}

static ALWAYS_INLINE bool push(struct replay *replay, const struct memray_record *record) {
    struct thread *thread = replay->thread;
    uint32_t caller = thread->level.stack;
    array_push(&thread->callers, (struct memray_level){caller, thread->level.outer_loops});
    uint64_t key = key_of(record->id, record->offset, record->is_entry);
    if (G_UNLIKELY(!key || thread->callers.count <= thread->skipped_frames))
        return push_uncached(replay, record->id, record->offset, record->is_entry);
    /* Stacks that were made together are used together, so their slots are neighbours. */
    struct cached_call *call = &replay->calls[(caller + hash_word(key)) % CACHE_SLOTS];
    if (G_LIKELY(call->caller == caller && call->key == key)) {
        thread->level.stack = call->stack;
        return true;
    }
    if (!push_uncached(replay, record->id, record->offset, record->is_entry))
        return false;
    *call = (struct cached_call){key, caller, thread->level.stack};
    return true;
}

static ALWAYS_INLINE bool pop(struct replay *replay, uint64_t count) {
    struct thread *thread = replay->thread;
    if (G_UNLIKELY(count - 1 >= thread->callers.count))
        return count == 0 || stream_invalid(replay->decoder->stream,
                                            "the file is corrupt: more frames return than began");
    thread->callers.count -= count;
    thread->level = thread->callers.items[thread->callers.count];
    return true;
}

static ALWAYS_INLINE uint32_t find_any_site(struct replay *replay, unsigned allocator,
                                            uint64_t node) {
    struct memray_level level = replay->thread->level;
    uint64_t stack = (uint64_t)level.outer_loops << 32 | level.stack;
    uint64_t context = replay->thread_and_generation | allocator;
    struct cached_site *cached =
        &replay->sites[hash_word(stack ^ context << 24 ^ node << 36) % CACHE_SLOTS];
    if (G_LIKELY(cached->stack == stack && cached->context == context && cached->node == node))
        return cached->site;
    *cached = (struct cached_site){stack, context, (uint32_t)node, NO_SITE};
    struct context whose = {.thread = replay->thread_index, .allocator = allocator};
    return memray_site(&replay->definitions, level, whose, node,
                       native_generation(&replay->capture->native), &cached->site)
               ? cached->site
               : NO_SITE;
}

/* While a stack has room for another site, that site is new, and need not be looked for. */
static G_GNUC_NO_INLINE uint32_t add_plain_site(struct replay *replay, unsigned allocator) {
    struct capture *capture = replay->capture;
    uint32_t stack = replay->thread->level.stack;
    array_resize(&replay->plain_sites, capture->catalog.stacks.count);
    struct plain_sites *known = &replay->plain_sites.items[stack];
    if (known->contexts[1] || capture->sites.count >= LIMIT_ROWS)
        return find_any_site(replay, allocator, 0);
    struct context context = {.thread = replay->thread_index, .allocator = allocator};
    array_push(&capture->sites, (struct capture_site){stack, capture_context(capture, context), 0});
    size_t way = known->contexts[0] != 0;
    known->contexts[way] = (uint32_t)replay->thread_and_generation | allocator;
    return known->sites[way] = (uint32_t)capture->sites.count - 1;
}

/* NO_SITE comes with a fault on the stream. */
static ALWAYS_INLINE uint32_t find_site(struct replay *replay, unsigned allocator, uint64_t node) {
    if (node)
        return find_any_site(replay, allocator, node);
    uint32_t stack = replay->thread->level.stack;
    uint32_t context = (uint32_t)replay->thread_and_generation | allocator;
    if (G_LIKELY(stack < replay->plain_sites.count)) {
        const struct plain_sites *known = &replay->plain_sites.items[stack];
        size_t way = known->contexts[0] != context;
        if (G_LIKELY(known->contexts[way] == context))
            return known->sites[way];
    }
    return add_plain_site(replay, allocator);
}

/* Puts the event, if there is one, at *out. */
static ALWAYS_INLINE bool allocation(struct replay *replay, const struct memray_record *record,
                                     struct event **out) {
    replay->events++;
    if (G_UNLIKELY(record->address == 0)) {
        replay->failed_allocations += record->allocator < ALLOCATORS;
        return true;
    }
    if (memray_is_free(record->allocator)) {
        event_put((*out)++, (struct event){.kind = EVENT_FREE, .address = record->address});
        return true;
    }
    if (G_UNLIKELY(record->size > LIMIT_BLOCK_BYTES))
        return stream_invalid(replay->decoder->stream,
                              "the file is corrupt: an allocation is larger than %s",
                              quantity_size(LIMIT_BLOCK_BYTES).text);
    struct event event = {
        .kind = EVENT_UNMAP, .address = record->address, .size = (int64_t)record->size};
    if (G_LIKELY(record->allocator != MEMRAY_MUNMAP)) {
        event.kind = G_UNLIKELY(record->allocator == ALLOCATOR_MMAP) ? EVENT_MAP : EVENT_ALLOCATE;
        event.site = find_site(replay, record->allocator, record->node);
    }
    if (G_UNLIKELY(event.site == NO_SITE))
        return false;
    event_put((*out)++, event);
    return true;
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
        (event.site = find_site(replay, ALLOCATOR_NONE, record->node)) == NO_SITE)
        return false;
    if (event.address)
        capture_emit(replay->capture, event);
    return true;
}

static bool uncommon(struct replay *replay, struct memray_record record) {
    struct capture *capture = replay->capture;
    const GString *name = replay->decoder->name;
    switch (record.type) {
    case MEMRAY_THREAD_SWITCH:
        return switch_thread(replay, record.id);
    case MEMRAY_THREAD_NAME:
        capture->thread_names.items[replay->thread_index] =
            capture_name(capture, name->str, name->len);
        return capture_within_limits(capture, replay->decoder->stream);
    case MEMRAY_SNAPSHOT:
        return snapshot(replay, &record);
    case MEMRAY_OBJECT_NEW:
    case MEMRAY_OBJECT_END:
    case MEMRAY_SURVIVOR:
        return object(replay, &record);
    case MEMRAY_STACK_NODE:
        return memray_tree_add_node(&replay->tree, &replay->definitions, record.id, record.node);
    case MEMRAY_TOTALS:
        return memray_tree_add_totals(&replay->tree, &replay->definitions);
    default: {
        bool defined = memray_define(&replay->definitions, &record);
        note_context(replay);
        return defined;
    }
    }
}

static ALWAYS_INLINE bool common(struct replay *replay, const struct memray_record *record,
                                 struct event **out) {
    if (record->type == MEMRAY_ALLOCATION)
        return allocation(replay, record, out);
    return record->type == MEMRAY_PUSH ? push(replay, record) : pop(replay, record->count);
}

/* Takes common records while they lie well within the window, with the places in the stream and in
 * the sink held in registers. A record is at least a byte and gives at most one event, so the sink
 * needs no check. On a fault, the stream is left at the record's start. */
static ALWAYS_INLINE bool replay_run(struct replay *replay, enum memray_layout layout) {
    struct memray_decoder *decoder = replay->decoder;
    struct stream *stream = decoder->stream;
    const uint8_t *at = stream->at;
    size_t safe_bytes = stream_available(stream) - MIN(stream_available(stream), STREAM_SLACK);
    const uint8_t *limit = at + MIN(safe_bytes, RUN_BYTES);
    struct event *out = capture_room(replay->capture, RUN_BYTES)->next;
    bool good = true;
    while (good && at < limit && G_LIKELY(memray_is_common(layout, *at))) {
        struct memray_record record = {0};
        stream->at = at;
        memray_read_common(decoder, layout, &at, &record);
        good = memray_settle(decoder, &record) && common(replay, &record, &out);
    }
    stream->at = good ? at : stream->at;
    replay->capture->sink->next = out;
    return good;
}

static G_GNUC_NO_INLINE bool replay_cached_run(struct replay *replay) {
    return replay_run(replay, MEMRAY_CACHED);
}

static G_GNUC_NO_INLINE bool replay_nibbles_run(struct replay *replay) {
    return replay_run(replay, MEMRAY_NIBBLES);
}

static void replay_records(struct replay *replay) {
    struct memray_decoder *decoder = replay->decoder;
    struct memray_record record = {.type = MEMRAY_POP};
    uint64_t offset;
    for (bool good = true; good;) {
        if (decoder->layout != MEMRAY_PLAIN)
            good =
                (decoder->layout == MEMRAY_CACHED ? replay_cached_run : replay_nibbles_run)(replay);
        offset = stream_offset(decoder->stream);
        good = good && memray_next(decoder, &record) && record.type != MEMRAY_TRAILER &&
               (record.type <= MEMRAY_POP
                    ? common(replay, &record, &capture_room(replay->capture, 1)->next)
                    : uncommon(replay, record));
    }
    memray_decoder_finish(decoder, replay->capture, offset, record.type == MEMRAY_TRAILER,
                          replay->events);
}

static void replay_free(struct replay *replay) {
    for (size_t i = 0; i < replay->threads.count; i++)
        array_free(&replay->threads.items[i].callers);
    array_free(&replay->threads);
    array_free(&replay->plain_sites);
    array_free(&replay->tree.nodes);
    memray_definitions_free(&replay->definitions);
    g_free(replay);
}

void memray_replay(struct memray_decoder *decoder, struct capture *capture) {
    struct replay *replay = memory_new(struct replay, 1);
    replay->decoder = decoder;
    replay->capture = capture;
    replay->definitions = (struct memray_definitions){.decoder = decoder, .capture = capture};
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
