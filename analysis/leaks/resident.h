/* Growth of the resident size (RSS) that the traced heap does not account for. */
#pragma once

#include "analysis/select/selection.h"

/* By how much a process's RSS outgrew its heap within the selection's range, if it is still doing
 * so at the end. 0 for an overhead that is steady, or came in a step, or is small. */
int64_t resident_unseen_growth(const struct selection *selection, size_t process);
