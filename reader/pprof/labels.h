/* The labels by which pprof's writers name a thread; the format itself has no such thing. */
#pragma once

#include "reader/capture.h"

enum pprof_thread_label { PPROF_NOT_THREAD, PPROF_THREAD_ID, PPROF_THREAD_NAME };

static inline enum pprof_thread_label pprof_thread_label(const char *key) {
    static const char *const ids[] = {LABEL_THREAD_ID, "thread_id", "thread.id", "tid", NULL};
    static const char *const names[] = {LABEL_THREAD_NAME, "thread_name", "thread.name", "thread",
                                        NULL};
    if (*key != 't')
        return PPROF_NOT_THREAD;
    return g_strv_contains(ids, key)     ? PPROF_THREAD_ID
           : g_strv_contains(names, key) ? PPROF_THREAD_NAME
                                         : PPROF_NOT_THREAD;
}
