#include "reader/memray/calls.h"

#include "model/limits.h"

void memray_calls_init(struct memray_calls *calls, struct memray_definitions *definitions) {
    calls->definitions = definitions;
    array_resize(&calls->threads, 1);
    array_resize(&calls->plain_sites, 1);
}

void memray_calls_free(struct memray_calls *calls) {
    calls->threads.items[calls->thread_index] = calls->thread;
    for (size_t i = 0; i < calls->threads.count; i++)
        array_free(&calls->threads.items[i].callers);
    array_free(&calls->threads);
    array_free(&calls->plain_sites);
}

void memray_calls_refresh(struct memray_calls *calls) {
    uint64_t generation = native_generation(&calls->definitions->capture->native);
    calls->thread_and_generation = generation << 32 | (calls->thread_index + 1) << 8;
}

bool memray_calls_switch(struct memray_calls *calls, uint64_t thread_id) {
    struct capture *capture = calls->definitions->capture;
    const struct memray_decoder *decoder = calls->definitions->decoder;
    calls->threads.items[calls->thread_index] = calls->thread;
    calls->thread_index = capture_thread(capture, thread_id);
    array_resize(&calls->threads, capture->thread_ids.count);
    calls->thread = calls->threads.items[calls->thread_index];
    calls->thread.skipped_frames =
        thread_id == decoder->header.main_thread ? decoder->header.skipped_frames : 0;
    memray_calls_refresh(calls);
    return calls->threads.count <= LIMIT_THREADS || capture_within_limits(capture, decoder->stream);
}

static bool find_frame(struct memray_calls *calls, const struct memray_record *push,
                       uint32_t *frame) {
    struct memray_definitions *definitions = calls->definitions;
    struct cached_frame *cached = &calls->frames[hash_word(push->key) % FRAME_SLOTS];
    bool known = (push->key && cached->key == push->key) ||
                 (definitions->decoder->layout >= MEMRAY_CACHED
                      ? memray_frame_in_code(definitions, push->id, push->offset, push->is_entry,
                                             &cached->frame)
                      : memray_frame_by_id(definitions, push->id, &cached->frame));
    cached->key = push->key;
    *frame = cached->frame;
    return known;
}

bool memray_calls_push(struct memray_calls *calls, const struct memray_record *push) {
    struct capture *capture = calls->definitions->capture;
    struct stream *stream = calls->definitions->decoder->stream;
    struct memray_thread *thread = &calls->thread;
    uint32_t frame;
    if (!find_frame(calls, push, &frame) ||
        !capture_depth_allowed(stream, thread->callers.count + 1))
        return false;
    struct cached_call *slot = memray_call_slot(calls, push->key);
    struct memray_level caller = thread->level;
    array_push(&thread->callers, caller);
    bool skipped = thread->callers.count <= thread->skipped_frames;
    thread->level = memray_call(&capture->catalog, caller, frame, skipped);
    if (!skipped)
        *slot = (struct cached_call){push->key, caller.stack, thread->level.stack};
    while (calls->plain_sites.count <= thread->level.stack)
        array_push(&calls->plain_sites, (struct plain_sites){0});
    return thread->level.stack < LIMIT_ROWS || capture_within_limits(capture, stream);
}

bool memray_calls_pop(struct memray_calls *calls, uint64_t count) {
    return count == 0 || memray_calls_try_pop(calls, count) ||
           stream_invalid(calls->definitions->decoder->stream,
                          "the file is corrupt: more frames return than began");
}

uint32_t memray_calls_site(struct memray_calls *calls, unsigned allocator, uint64_t node) {
    uint32_t site;
    if (memray_calls_try_site(calls, allocator, node, &site))
        return site;
    struct capture *capture = calls->definitions->capture;
    struct memray_level level = calls->thread.level;
    struct context context = {.thread = calls->thread_index, .allocator = allocator};
    struct plain_sites *known = &calls->plain_sites.items[level.stack];
    if (!node && !known->contexts[1] && capture->sites.count < LIMIT_ROWS) {
        /* While a stack has room for another site, that site is new. */
        size_t way = known->contexts[0] != 0;
        known->contexts[way] = (uint32_t)calls->thread_and_generation | allocator;
        known->sites[way] = (uint32_t)capture->sites.count;
        array_push(&capture->sites,
                   (struct capture_site){level.stack, capture_context(capture, context), 0});
        return known->sites[way];
    }
    struct cached_site found = memray_site_key(calls, allocator, node);
    if (!memray_site(calls->definitions, level, context, node, native_generation(&capture->native),
                     &found.site))
        return NO_SITE;
    *memray_site_slot(calls, found) = found;
    return found.site;
}
