/* From a row of Leaks to the flame graph of its stacks or of its holders, and back. */
#pragma once

#include "tui/state.h"

/* Each sets the metric and the sites for the graph. The first takes an index into the rows. */
void detour_to_stacks(struct app *app, size_t row);
void detour_to_holders(struct app *app);

/* Finds the row's sites in a capture that has been read anew; without the row, shows all. */
void detour_resume(struct app *app);

void detour_end(struct app *app);
