/* Samples Python's usual allocator without wrapping its free().
 *
 * A picked object is asked for at a size that pymalloc leaves to malloc(). So it ends in free(),
 * where the filter is, and all the others end at no cost. */
#pragma once

#include <stdbool.h>

/* False, and nothing changes, unless the heap is sampled sparsely and the allocators are pymalloc's
 * own. */
bool pymalloc_hooks_install(void);

/* Once the objects' allocators have been put back: does the same for the arenas'. */
void pymalloc_hooks_remove(void);
