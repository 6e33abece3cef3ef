/* Allocation for data whose size follows the input. Running out ends the program with a message
 * and status 2, through exit(), so that scratch files are removed. */
#pragma once

#include "base/compiler.h"

_Noreturn void memory_exhausted(void);

/* For whoever has the terminal in a state in which that message would be lost. */
void memory_before_exhausted(void (*prepare)(void));

/* Returns `count` zeroed items, to be released with g_free(). Never NULL. */
MUST_CHECK void *memory_zeroed(size_t count, size_t item_size) G_GNUC_MALLOC;
#define memory_new(type, count) ((type *)memory_zeroed(count, sizeof(type)))

/* Zeroed pages for a table that is probed at random: huge ones, where the system has them. */
MUST_CHECK void *memory_map(size_t size_bytes);
void memory_unmap(void *pages, size_t size_bytes);
