#include "tracer/peek.h"

#include "tracer/self.h"
#include "tracer/transport/ring.h"
#include "tracer/unwind/bounds.h"

#include <sys/uio.h>

/* A system call costs about as much as copying so many bytes, and frames lie close together. */
enum { PIECE_BYTES = 2048, PIECES = 16 };

static uintptr_t starts[PIECES]; /* 0 for a free one */
static char pieces[PIECES][PIECE_BYTES];

void peek_begin(void) {
    memset(starts, 0, sizeof starts);
}

/* The kernel's copy cannot fault. Where a sandbox may forbid it, a test comes before a plain one.
 */
static bool copy_piece(char *to, uintptr_t start) {
    if (!ring_is_sandboxed()) {
        struct iovec local = {to, PIECE_BYTES}, remote = {(void *)start, PIECE_BYTES};
        ssize_t size = process_vm_readv(self_id(), &local, 1, &remote, 1, 0);
        if (size >= 0 || errno == EFAULT)
            return size == PIECE_BYTES;
    }
    return bounds_readable_end(start) && memcpy(to, (const void *)start, PIECE_BYTES);
}

bool peek(void *to, const void *from, size_t size) {
    for (size_t done = 0; done < size;) {
        uintptr_t at = (uintptr_t)from + done, start = at - at % PIECE_BYTES;
        size_t slot = start / PIECE_BYTES % PIECES, part = PIECE_BYTES - (at - start);
        if (start && starts[slot] != start)
            starts[slot] = copy_piece(pieces[slot], start) ? start : 0;
        if (!start || !starts[slot]) {
            memset(to, 0, size);
            return false;
        }
        part = part < size - done ? part : size - done;
        memcpy((char *)to + done, pieces[slot] + (at - start), part);
        done += part;
    }
    return true;
}
