/* The outcome of a gate in words. */
#pragma once

#include "analysis/leaks/gates.h"

/* "SETTING 1.0 MB: FAILED: the peak is 2.0 MB" */
MUST_CHECK char *gate_sentence(const struct gate *gate);
