/* Wall time: a thread of the library's own looks at each of the program's, at the sampling rate.
 *
 * A signal would end a sleep or a poll with EINTR, so a thread that waits gets none. The kernel
 * says where it stands, and its stack is read from outside. The time of one that runs, or is ready
 * to, goes to its next CPU sample. */
#pragma once

/* Once the calling thread is sampled, and where it may start a thread. The watcher lasts as long
 * as any such thread does. */
void wall_watch_self(void);

/* Around dlclose(): the watcher must not be reading the library's unwind tables. */
void wall_hold(void);
void wall_release(void);
