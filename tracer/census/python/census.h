/* Gives paths and types to the blocks that Python's objects keep. For the copy only, which must
 * have been made by the thread that holds the GIL. No Python code runs. */
#pragma once

#include "tracer/census/maps.h"

/* False if the interpreter could not be read. The native scan takes the blocks that are left. */
bool python_census(const struct mappings *mappings);

/* After the native scan: gives the objects that it took their types. */
void python_census_type_rest(void);
