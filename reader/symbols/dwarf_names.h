/* Functions, inlined calls, files and lines from DWARF. */
#pragma once

#include "reader/symbols/lookup.h"

#include <elfutils/libdw.h>

/* `bias` is what must be added to the DWARF's addresses to get the lookups'. */
void dwarf_names_find(struct lookups *lookups, Dwarf *dwarf, uint64_t bias);
