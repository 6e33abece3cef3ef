#include "tracer/hooks/call.h"

enum { GRAIN = 1 << PICKS_GRAIN_BITS, MOST_SEARCHED = 64 << 10 };

static NOINLINE void end_pick(const void *address) {
    int error = *self_errno();
    if (!call_begin(THREAD_IN_LIBRARY))
        return;
    if (call_lock_as_thread()) {
        if (picks.period_bytes) /* another recorder may have attached since the call began */
            blocks_note_reuse(address);
        ring_unlock();
    }
    call_finish(error);
}

/* Few programs free unseen, so until one has, only the block's own address is looked up. */
void *call_note_reuse(void *block, size_t size) {
    size_t searched = !process.misses_frees ? 1 : size < MOST_SEARCHED ? size : MOST_SEARCHED;
    for (size_t at = 0; block && at < searched; at += GRAIN)
        if (UNLIKELY(picks_may_have((char *)block + at)))
            end_pick((char *)block + at);
    return block;
}
