/* The blocks that nothing points to any more, by the line that allocated them. */
#pragma once

#include "analysis/leaks/leak_lines.h"

struct lost_line {
    uint32_t frame;
    struct amount amount;
    int64_t indirect_bytes; /* of that, in blocks that another lost block points to */
};

struct lost {
    bool is_known; /* a chosen process has a census that tells */
    struct amount amount;
    ARRAY(struct lost_line) lines; /* the largest first */
};

/* Leaves out what is filtered or suppressed. */
void lost_find(struct lost *lost, const struct leak_lines *leak_lines,
               const struct selection *selection);
void lost_free(struct lost *lost);
