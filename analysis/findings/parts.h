/* What grows in one process, in parts: a growing leak line under one caller, or under all its small
 * ones. A caller that does not grow is in no part. */
#pragma once

#include "analysis/findings/containers.h"

struct part {
    uint32_t line, group; /* the second is among the curves */
    uint32_t site;        /* the one that held most */
    struct route route;
    struct trend trend;
    struct amount gained, left;
    struct judgement judgement; /* its share of the line's */
    bool is_arenas;
    bool is_storage; /* it is a container's own blocks */
    bool may_refill; /* its blocks are of the sizes that Python keeps in free lists */
};

/* Objects come before storage, and then the larger gain. */
static inline bool part_leads(const struct part *a, const struct part *b) {
    return a->is_storage != b->is_storage ? b->is_storage : a->gained.value > b->gained.value;
}

struct parts {
    const struct leak_lines *leak_lines;
    const struct process *process;
    ARRAY(struct part) list; /* the largest gain first */
    container_array containers;
    struct curves curves;
    uint32_t *groups; /* by site */
    struct trend *chunks;
};

/* Of the process with that index. There are none if nothing grows in it. */
void parts_read(struct parts *parts, const struct leak_lines *leak_lines,
                const struct analysis *analysis, uint32_t index);
void parts_free(struct parts *parts);
