/* A site is a stack in its context: the thread, the allocator and the labels. */
#pragma once

#include "base/compiler.h"

struct site {
    uint32_t stack, context;
};

/* Labels form chains, as stacks do: a set is its last label and the set before it. 0 is empty. */
struct label {
    uint32_t parent, key, value, unit; /* names; a label with a unit is a number */
};

/* What a site has besides its stack. Few are distinct, so filters look at each only once. */
struct context {
    uint32_t thread, allocator, labels;
};

#define NO_SITE UINT32_MAX

#define UNIT_NUMBER "number" /* of a label that is a number and has no stated unit */
#define LABEL_PID "pid"
#define LABEL_THREAD_ID "thread id"
#define LABEL_THREAD_NAME "thread name"

/* The keys by which profilers name a thread in a format that has only labels. */
enum thread_label { THREAD_LABEL_NONE, THREAD_LABEL_ID, THREAD_LABEL_NAME };

static inline enum thread_label thread_label_of(const char *key) {
    static const char *const ids[] = {LABEL_THREAD_ID, "thread_id", "thread.id", "tid", NULL};
    static const char *const names[] = {LABEL_THREAD_NAME, "thread_name", "thread.name", "thread",
                                        NULL};
    if (*key != 't')
        return THREAD_LABEL_NONE;
    return g_strv_contains(ids, key)     ? THREAD_LABEL_ID
           : g_strv_contains(names, key) ? THREAD_LABEL_NAME
                                         : THREAD_LABEL_NONE;
}
