/* Follows whatever looks like a pointer into a live block, breadth first. For the copy only. */
#pragma once

#include "tracer/census/graph.h"

void scan_open(void);

/* Gives a block its path, and its pointers a turn in scan_drain(). It must have no path yet. */
void scan_hold(struct census_block *block, uint32_t path);

/* Holds the blocks that these words point to. With a `place`, each word is a root of its own, at
 * root.offset plus its distance from the start. Memory that cannot be read is passed over. */
void scan_roots(uintptr_t start, uintptr_t end, struct census_path root);

/* The C library's allocator points to the headers of its chunks, which overlap the blocks before.
 */
void scan_allocator_roots(uintptr_t start, uintptr_t end, struct census_path root);

/* Calls `read` with the parts of a range that can be read and were ever touched. */
void scan_touched(uintptr_t start, uintptr_t end,
                  void (*read)(uintptr_t start, uintptr_t end, void *context), void *context);

/* Holds all that the held blocks lead to. */
void scan_drain(void);

/* What is still not held is lost: directly, or through another lost block. `name` is its root. */
void scan_rest(const char *name, uint8_t flags);
