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

/* Tunes the C library's allocator. It comes before any thread is started. */
void memory_prepare(void);

/* Says whether large arrays are now mostly being grown, or made and freed again. The one needs
 * pages of their own, or each leaves its smaller selves behind. The other is quicker in the heap,
 * since touching a new page costs more than filling it. */
void memory_expect_growth(bool grows);

/* Pages for something large that is used all over: huge ones, where the system has them. Begins
 * with NULL and a size of 0; may move what is there, and new pages are zeroed. */
MUST_CHECK void *memory_remap(void *pages, size_t old_bytes, size_t new_bytes);
void memory_unmap(void *pages, size_t size_bytes);
