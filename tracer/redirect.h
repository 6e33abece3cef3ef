/* Makes lookups that pass over a preloaded library find its functions all the same.
 *
 * A library opened with RTLD_DEEPBIND, or dlsym() on the C library's handle, would get the C
 * library's own free(), and each block that it freed would look leaked. So the entries for the
 * replaced functions, in the symbol table of the library that defines them, are pointed here. */
#pragma once

#include <stdbool.h>

/* False if the system forbade changing a table. */
bool redirect_symbols(void);
