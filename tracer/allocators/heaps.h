/* mimalloc's heaps, which can be destroyed with all their blocks at once. */
#pragma once

#include <stddef.h>

/* Once the allocators are found. */
void heaps_start(void);

/* The program has asked for a block that is aligned at this distance from its start. */
void heaps_note_offset(size_t offset);

/* Gives each address that the program may have for a block of the heap, and some others inside
 * those blocks. */
void heaps_each_address(void *heap, void (*visit)(const void *address));
