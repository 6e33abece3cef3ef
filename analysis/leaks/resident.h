/* Growth of the resident size (RSS) that the traced heap does not account for. */
#pragma once

#include "analysis/select/selection.h"
#include "model/limits.h"

/* Only damaged stores have sizes outside this range. */
static inline int64_t resident_plausible(int64_t bytes) {
    return CLAMP(bytes, 0, (int64_t)LIMIT_BLOCK_BYTES);
}

/* How much the RSS of a healthy run can gain from the recorder's buffer and from paging in code. */
int64_t resident_recorder_bytes(const struct process *process);

/* By how much a process's RSS outgrew its heap within the selection's range, if it is still doing
 * so at the end. 0 for an overhead that is steady, or came in a step, or is small. */
int64_t resident_unseen_growth(const struct selection *selection, size_t process);
