/* Leads a running program's calls to this library, which was loaded too late to take them by
 * itself; and leads them back.
 *
 * The functions are all that the library exports under another's name, and the other allocators'.
 * Their entries in the symbol tables change first, for what is loaded or bound later, and then each
 * slot that the loader has filled already. The caller must be able to call dlopen(). */
#pragma once

#include <link.h>
#include <stdbool.h>

/* Finds what the program calls now, which becomes `next`. False if this library was preloaded. */
bool divert_prepare(void);

/* False if the system forbade changing a table. */
bool divert_begin(void);
void divert_end(void);

/* As dl_iterate_phdr(), but it keeps out of the way of other threads' forks. */
void divert_each_binary(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument);
