/* Tells memory that a phase of the work built up and freed from memory that the shutdown freed. */
#pragma once

#include "analysis/leaks/curves.h"

/* Whether the curve gave back what it had gained, and the process went on afterwards. */
bool phase_has_ended(const struct curve *curve, size_t length, const struct process *process,
                     struct range ticks);
