/* Scans the memory that C code laid out, where a pointer is only known by its look.
 *
 * This comes after the walk from all named roots, so a borrowed or stale pointer cannot take an
 * object from what really keeps it. */
#pragma once

#include "tracer/census/python/objects.h"

/* Part of the interpreter's own state. */
void opaque_add_range(const void *start, size_t size_bytes, uint32_t path);

/* Scans what was added, and walks the objects that it leads to. */
void opaque_drain(void);

/* Hands the blocks that were pointed to, but not taken for owned, to the native scan. */
void opaque_close(void);
