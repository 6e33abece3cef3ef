#include "tracer/blocks.h"

#include "tracer/picks.h"
#include "tracer/process.h"

/* The threads that are inside realloc(); under the ring's lock. */
static struct thread *resizing;

void blocks_restart(void) {
    resizing = NULL;
}

void blocks_write_free(const void *block) {
    if (!picks.period_bytes || picks_remove(block))
        ring_write_free(block);
}

/* Whether realloc() frees its block is known only afterwards, and by then another thread may have
 * been given the address. That thread then writes the free. */
static void take_over(const void *block) {
    for (struct thread *other = resizing; other; other = other->next_resizing) {
        if (other->resized == block) {
            blocks_write_free(block);
            other->resized = NULL;
        }
    }
}

void blocks_note_reuse(const void *block) {
    take_over(block);
    if (picks_remove(block)) {
        process.misses_frees = true;
        ring_write_free(block);
        ring_count_gap(TRACE_GAP_UNSEEN_FREES, 1);
    }
}

void blocks_write(const void *block, size_t size, uint32_t node, enum trace_function from) {
    take_over(block);
    if (picks.period_bytes && !picks_add(block))
        ring_abandon(CHANNEL_NO_MEMORY);
    ring_write_allocate(block, size, node, from);
}

bool blocks_end_resizing(struct thread *thread, bool freed) {
    struct thread **link = &resizing;
    while (*link && *link != thread)
        link = &(*link)->next_resizing;
    if (!*link)
        return false;
    *link = thread->next_resizing;
    if (freed && thread->resized)
        blocks_write_free(thread->resized);
    return true;
}

struct thread *blocks_begin_resizing(const void *block) {
    struct thread *thread = thread_get();
    if (!thread || !ring_lock())
        return NULL;
    if (blocks_end_resizing(thread,
                            false)) /* a signal handler has interrupted, or left, an earlier one */
        ring_count_gap(TRACE_GAP_EVENTS, 1);
    thread->resized = block;
    thread->next_resizing = resizing;
    resizing = thread;
    ring_unlock();
    return thread;
}

bool blocks_are_resizing(void) {
    return resizing != NULL;
}
