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

/* From now on a child joins as it is forked. The caller must not have the ring's lock. */
void join_watch_forks(void);

/* For a recorder that attaches, once the program's calls come here: takes its settings, and then
 * begins the capture. Both need the ring, seized. */
void join_prepare_attached(const struct shared_control *control);
bool join_attached(void);

/* When it has left, likewise. */
void join_detached(void);

/* The process is leaving in an orderly way. */
void join_note_exit(void);

/* Python has begun to tear its modules down. If it is the program, the recording ends here, so that
 * what the program kept to its end is what the capture has left. True if the recording goes on. */
bool join_outlasts_python(void);
