/* Where the functions of a stripped binary begin, which its unwind table still says. */
#pragma once

#include "reader/symbols/lookup.h"

#include <elfutils/libdwfl.h>

/* Fills `function_start` of the lookups that nothing names, where the table covers them. */
void function_bounds_find(Dwfl_Module *handle, struct lookups *lookups);
