/* Amounts on a folded tree, as it is or inverted. A branch's children are made when they are first
 * asked for: a whole inverted tree can be a hundred times the size of its stacks. */
#pragma once

#include "analysis/views/folding.h"

enum { BRANCH_ROOT = 0 };

struct branch {
    uint32_t frame, parent, depth, repeats;
    struct amount amount, own; /* `own` is what none of its children has */
    int64_t weight;            /* a sum of magnitudes, which gives it its width when signs differ */
    uint32_t heaviest_site;
    uint32_t first_child, child_count; /* from the heaviest down; set by branches_open() */
    uint32_t first_member, member_count;
    bool is_open;
};

struct node_sum {
    struct amount amount;
    int64_t weight, heaviest;
    uint32_t heaviest_site;
};

/* A node whose sum a branch has, and the node that the branch shows. */
struct member {
    uint32_t node, shown;
};

struct branches {
    const struct folding *folding;
    bool inverted;
    struct node_sum *sums; /* by node: its own if inverted, and its total if not */
    ARRAY(struct branch) all;
    ARRAY(struct member) members; /* a branch's are side by side */
    id_array child_by_frame;      /* zeros, between calls */
};

/* `chosen` says which sites count; NULL for all. */
void branches_build(struct branches *branches, const struct folding *folding,
                    const struct amount *by_site, const bool *chosen, bool inverted);
void branches_free(struct branches *branches);

/* The branch, with its children made. The pointer lasts until another branch is opened. */
const struct branch *branches_open(struct branches *branches, uint32_t id);

/* Replaces the content of *frames with those from below the root down to the branch. */
void branches_path(const struct branches *branches, uint32_t branch, id_array *frames);

/* The branch at the end of such a path, or of as much of it as this tree has. */
uint32_t branches_follow(struct branches *branches, const id_array *frames);

/* The deepest branch that has the site. */
uint32_t branches_find_site(struct branches *branches, uint32_t site);
