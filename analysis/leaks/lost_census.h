/* Which census answers for a process's lost blocks. */
#pragma once

#include "analysis/select/selection.h"

/* The process's last census that tells lost blocks, up to the end of the range; or NULL. */
const struct census *lost_census(const struct selection *selection, const struct process *process);
