/* Begins and ends the recording of a process. */
#pragma once

#include "tracer/process.h"
#include "tracer/thread.h"

/* Joins the recording if the process is new, by exec or by fork. True if it is now recorded. */
bool join_recording(void);

/* The first call of any kind joins: other libraries' constructors and fork handlers run before
 * this one's, and some forks run no handlers. */
static ALWAYS_INLINE bool join_is_recorded(void) {
    return !UNLIKELY(ring_get() == NULL) || join_recording();
}

/* The process is leaving in an orderly way. */
void join_note_exit(void);

/* Python has begun to tear its modules down. If it is the program, the recording ends here, so that
 * what the program kept to its end is what the capture has left. True if the recording goes on. */
bool join_outlasts_python(void);
