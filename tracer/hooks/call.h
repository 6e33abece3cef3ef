/* The steps that every recorded call goes through. */
#pragma once

#include "tracer/blocks.h"
#include "tracer/census/census.h"
#include "tracer/children.h"
#include "tracer/join.h"
#include "tracer/picks.h"

/* While the heap is sampled, nearly every call needs no more than these three tests. After a true
 * one, the caller runs the allocator and then call_finish_passing(). After a false one it goes
 * through the other steps here, which are right by themselves. */
static ALWAYS_INLINE bool call_pass_if(bool passes) {
    if (passes)
        self.busy = THREAD_IN_ALLOCATOR;
    return passes;
}

static ALWAYS_INLINE bool call_passes_allocation(size_t size) {
    return call_pass_if(picks.period_bytes && !self.busy && picks_pass(size));
}

static ALWAYS_INLINE bool call_may_pass_free(const void *block) {
    return picks.period_bytes && !self.busy && !picks_may_have(block) && !python_may_be_ending();
}

static ALWAYS_INLINE bool call_passes_free(const void *block) {
    return call_pass_if(call_may_pass_free(block));
}

static ALWAYS_INLINE void call_finish_passing(void) {
    self.busy = THREAD_IN_PROGRAM;
}

/* The same for realloc(), which ends with call_finish_passing_resize(). */
static ALWAYS_INLINE bool call_passes_resize(const void *block, size_t size) {
    if (!call_pass_if(call_may_pass_free(block) && thread_current && picks_pass(size)))
        return false;
    thread_current->is_resizing_unseen = true;
    return true;
}

static ALWAYS_INLINE void *call_finish_passing_resize(void *block) {
    thread_current->is_resizing_unseen = false;
    call_finish_passing();
    return block;
}

static ALWAYS_INLINE void *call_finish_passing_block(void *block) {
    call_finish_passing();
    return block;
}

/* Gives the block, having ended the picked ones that were in its place. */
void *call_note_reuse(void *block, size_t size);

/* For a block of the native heap. A program that was attached to may free those through an address
 * that it took before. */
static ALWAYS_INLINE void *call_finish_passing_allocation(void *block, size_t size) {
    call_finish_passing();
    return UNLIKELY(process.is_attached) ? call_note_reuse(block, size) : block;
}

/* True if the call is one to record; the thread is then in that state until call_finish(). A call
 * from inside the library is a signal handler's that could not be made to wait. */
static ALWAYS_INLINE bool call_begin(enum thread_state state) {
    if (UNLIKELY(self.busy)) {
        if (self.busy == THREAD_IN_LIBRARY && !process.period_ns)
            ring_count_gap(TRACE_GAP_EVENTS, 1);
        return false;
    }
    if (!join_is_recorded() || process.period_ns || UNLIKELY(ring_is_outside_window()))
        return false;
    /* It is enough to notice this before the first block is given back. */
    if (state == THREAD_IN_LIBRARY && python_is(PYTHON_RUNNING) &&
        UNLIKELY(python.is_finalizing()) && !join_outlasts_python())
        return false;
    if (state == THREAD_IN_ALLOCATOR && UNLIKELY(census_is_due()))
        census_take(false);
    self_set_state(state);
    return true;
}

/* The same, for a call that takes so much memory. */
static ALWAYS_INLINE bool call_begin_taking(size_t size, enum thread_state state) {
    if (call_begin(state))
        return true;
    children_note_allocation(size);
    return false;
}

static ALWAYS_INLINE void call_finish(int error) {
    self_set_busy(false);
    *self_errno() = error;
}

/* The thread, with its stack taken; NULL if allocations are not wanted now. */
static ALWAYS_INLINE struct thread *call_take_stack(void) {
    struct thread *thread = process_is_paused() ? NULL : thread_get();
    if (!thread)
        return NULL;
    stack_unwind_here(&thread->stack);
    if (!python_is_readable()) /* so it need not be done under the lock */
        stack_compose(&thread->stack, &(struct hosted_frames){0});
    return thread;
}

static ALWAYS_INLINE bool call_lock_as_thread(void) {
    if (!ring_lock())
        return false;
    if (UNLIKELY(process.period_ns)) { /* another recorder has attached since the call began */
        ring_unlock();
        return false;
    }
    ring_write_thread(self_id());
    return true;
}

enum call_stack { CALL_NATIVE_STACK, CALL_PYTHON_STACK };

static ALWAYS_INLINE struct thread *call_take(enum call_stack kind) {
    return kind == CALL_NATIVE_STACK ? call_take_stack()
           : process_is_paused()     ? NULL
                                     : thread_get();
}

/* Outside any Python frame, the native ones are all that there is to show. */
static ALWAYS_INLINE uint32_t call_node(struct thread *thread, enum call_stack kind) {
    uint32_t node = kind == CALL_PYTHON_STACK ? python_frames_node(&thread->python) : 0;
    if (!node && kind == CALL_PYTHON_STACK)
        stack_unwind_here(&thread->stack);
    return node ? node : thread_node(thread);
}

/* After the allocator has given a block that is to be recorded; or with NULL. */
static ALWAYS_INLINE void call_finish_picked(void *block, size_t size, enum trace_function from,
                                             enum call_stack kind) {
    self_set_state(THREAD_IN_LIBRARY);
    int error = *self_errno();
    struct thread *thread = block ? call_take(kind) : NULL;
    if (thread && call_lock_as_thread()) {
        blocks_write(block, size, call_node(thread, kind), from);
        ring_unlock();
    }
    call_finish(error);
}

/* After the allocator has given the block, or NULL. */
static ALWAYS_INLINE void call_finish_block(void *block, size_t size, enum trace_function from,
                                            enum call_stack kind) {
    call_finish_picked(picks_decide(size) ? block : NULL, size, from, kind);
}

/* Before the allocator takes the block back. */
static ALWAYS_INLINE void call_write_free(const void *block) {
    if (call_lock_as_thread()) {
        blocks_write_free(block);
        ring_unlock();
    }
    self_set_state(THREAD_IN_ALLOCATOR);
}

/* Before and after the allocator resizes a block. */
static ALWAYS_INLINE struct thread *call_begin_resizing(const void *block) {
    int error = *self_errno();
    struct thread *thread = blocks_begin_resizing(block);
    self_set_state(THREAD_IN_ALLOCATOR);
    *self_errno() = error;
    return thread;
}

/* `block` is NULL unless it is to be recorded. */
static ALWAYS_INLINE void call_finish_resizing_picked(struct thread *thread, bool freed,
                                                      void *block, size_t size,
                                                      enum trace_function from,
                                                      enum call_stack kind) {
    self_set_state(THREAD_IN_LIBRARY);
    int error = *self_errno();
    bool wanted = thread && block && call_take(kind);
    if (thread && call_lock_as_thread()) {
        blocks_end_resizing(thread, freed);
        if (wanted)
            blocks_write(block, size, call_node(thread, kind), from);
        ring_unlock();
    }
    call_finish(error);
}

static ALWAYS_INLINE void call_finish_resizing(struct thread *thread, bool freed, void *block,
                                               size_t size, enum trace_function from,
                                               enum call_stack kind) {
    call_finish_resizing_picked(thread, freed, picks_decide(size) ? block : NULL, size, from, kind);
}
