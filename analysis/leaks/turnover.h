/* Epochs in which a program works, though what it holds does not change: a full cache replaces its
 * entries with others of the same size. Taking those for idle time would leave only its filling. */
#pragma once

#include "model/ticks.h"

/* Those from `first` to `last` that have no change at any site, in order. */
MUST_CHECK id_array turnover_epochs(const struct process *process, int64_t first, int64_t last);
