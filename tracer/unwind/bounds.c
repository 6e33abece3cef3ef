#include "tracer/unwind/bounds.h"

#include "tracer/system.h"

#include <errno.h>
#include <sys/syscall.h>

enum { MOST_STACK_BYTES = 16 << 20 };

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static THREAD_LOCAL struct {
    uintptr_t bottom, top; /* found to be readable */
    uintptr_t refused;     /* the highest page that was not */
} known;

/* The kernel copies a signal mask in before it finds that the request means nothing. Sandboxes
 * allow this call, and it needs no descriptor. */
static bool is_readable(uintptr_t page) {
    enum { NO_SUCH_REQUEST = -1, MASK_BYTES = 8 };
    return page && syscall(SYS_rt_sigprocmask, NO_SUCH_REQUEST, page, NULL, MASK_BYTES) != 0 &&
           errno == EINVAL;
}

pthread_t bounds_main_thread;

__attribute__((constructor)) static void note_main_thread(void) {
    if (gettid() == getpid()) /* attaching may load the library in any thread */
        bounds_main_thread = pthread_self();
}

/* pthread_getattr_np() would know, but it allocates, and holds a lock that it would need again. The
 * descriptor of any thread but the main one is at the top of its stack. */
static bool is_on_own_stack(uintptr_t page, uintptr_t page_bytes) {
    if (!known.top) {
        bool is_main =
            bounds_main_thread ? bounds_main_thread == pthread_self() : gettid() == getpid();
        uintptr_t last = is_main ? (uintptr_t)__libc_stack_end : (uintptr_t)pthread_self();
        known.bottom = known.top = (last | (page_bytes - 1)) + 1;
    }
    if (page <= known.refused || known.top - page - 1 >= MOST_STACK_BYTES)
        return false;
    while (known.bottom > page && is_readable(known.bottom - page_bytes))
        known.bottom -= page_bytes;
    if (known.bottom > page)
        known.refused = known.bottom - page_bytes;
    return known.bottom <= page;
}

uintptr_t bounds_readable_end(uintptr_t address) {
    if (address >= known.bottom && address < known.top)
        return known.top;
    uintptr_t page_bytes = (uintptr_t)getpagesize(), page = address & -page_bytes;
    if (is_on_own_stack(page, page_bytes))
        return known.top;
    return is_readable(page) ? page + page_bytes : 0;
}
