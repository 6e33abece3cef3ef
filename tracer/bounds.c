#include "tracer/bounds.h"

#include "tracer/system.h"

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

enum { MOST_STACK_BYTES = 16 << 20 };

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static THREAD_LOCAL struct {
    uintptr_t bottom, top; /* found to be readable */
    uintptr_t refused;     /* the highest address that was not */
} known;

/* pthread_getattr_np() would know, but it allocates, and holds a lock that it would need again. A
 * thread's descriptor is at the top of its stack; the main thread's is somewhere below it. */
uintptr_t bounds_stack_top(uintptr_t address) {
    if (address >= known.bottom && address < known.top)
        return known.top;
    uintptr_t mask = (uintptr_t)getpagesize() - 1, descriptor = (uintptr_t)pthread_self();
    uintptr_t bottom = address & ~mask;
    uintptr_t top = ((address < descriptor ? descriptor : (uintptr_t)__libc_stack_end) | mask) + 1;
    if (bottom <= known.refused || top <= bottom || top - bottom > MOST_STACK_BYTES)
        return 0;
    uintptr_t end = top == known.top ? known.bottom : top;
    if (madvise((void *)bottom, end - bottom, MADV_POPULATE_READ) != 0) {
        known.refused = bottom;
        return 0;
    }
    known.bottom = bottom;
    return known.top = top;
}
