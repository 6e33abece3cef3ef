/* Lets go of the descriptors that the recorder inherited: whoever is at the other end of a pipe
 * must see it close when the program closes it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Once the program has them. Only standard error is kept, for warnings. */
void descriptors_release(void);

/* Standard error, if it is a pipe, is let go once the program has closed it. */
struct error_pipe {
    int64_t closed_ns; /* since when the program has not had it; or 0 */
    int path_fd;       /* once it is let go: names it without holding it open; or 0 */
};

void descriptors_watch_stderr(struct error_pipe *pipe, pid_t program, int64_t now_ns);

/* Opens it again for the last messages, if it still has a reader. */
void descriptors_restore_stderr(struct error_pipe *pipe);
