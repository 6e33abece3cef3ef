#include "analysis/views/branches.h"

static void add_sum(struct node_sum *sum, const struct node_sum *more) {
    amount_add(&sum->amount, more->amount);
    sum->weight += more->weight;
    if (more->heaviest > sum->heaviest) {
        sum->heaviest = more->heaviest;
        sum->heaviest_site = more->heaviest_site;
    }
}

static void sum_members(struct branches *branches, struct branch *branch) {
    struct node_sum sum = {0};
    for (uint32_t i = 0; i < branch->member_count; i++) {
        struct member member = branches->members.items[branch->first_member + i];
        add_sum(&sum, &branches->sums[member.node]);
        branch->repeats = MAX(branch->repeats, branches->folding->repeats.items[member.shown]);
    }
    branch->amount = branch->own = sum.amount;
    branch->weight = sum.weight;
    branch->heaviest_site = sum.heaviest_site;
}

void branches_build(struct branches *branches, const struct folding *folding,
                    const struct amount *by_site, const bool *chosen, bool inverted) {
    size_t count = folding->stacks.count;
    struct node_sum *sums = memory_new(struct node_sum, count);
    *branches = (struct branches){.folding = folding, .inverted = inverted, .sums = sums};
    for (uint32_t site = 0; site < folding->site_count; site++)
        if (!amount_is_zero(by_site[site]) && (!chosen || chosen[site]))
            add_sum(&sums[folding->site_nodes[site]],
                    &(struct node_sum){by_site[site], 0, magnitude(by_site[site].value), site});
    for (uint32_t node = (uint32_t)count - 1; node > 0; node--) {
        if (inverted && !amount_is_zero(sums[node].amount))
            array_push(&branches->members, (struct member){node, STACK_EMPTY});
        sums[node].weight = magnitude(sums[node].amount.value);
    }
    for (size_t node = count - 1; !inverted && node > 0; node--)
        add_sum(&sums[folding->stacks.items[node].parent], &sums[node]);
    if (!inverted)
        array_push(&branches->members, (struct member){STACK_EMPTY, STACK_EMPTY});
    array_push(&branches->all, (struct branch){.member_count = (uint32_t)branches->members.count});
    sum_members(branches, branches->all.items);
}

void branches_free(struct branches *branches) {
    g_clear_pointer(&branches->sums, g_free);
    array_free(&branches->all);
    array_free(&branches->members);
    array_free(&branches->child_by_frame);
}

static void add_callees(struct branches *branches, uint32_t node) {
    const struct folding *folding = branches->folding;
    for (uint32_t child = folding->links[node].first_child; child;
         child = folding->links[child].next_sibling) {
        if (!branches->sums[child].weight && amount_is_zero(branches->sums[child].amount))
            continue;
        array_push(&branches->all,
                   (struct branch){.frame = folding->stacks.items[child].frame,
                                   .first_member = (uint32_t)branches->members.count,
                                   .member_count = 1});
        array_push(&branches->members, (struct member){child, child});
    }
}

/* Moves each member on to a caller, and puts those with the same frame side by side. The members
 * that have no caller left stay at the end. */
static void add_callers(struct branches *branches, struct branch branch) {
    const struct stack *nodes = branches->folding->stacks.items;
    struct member *members = branches->members.items + branch.first_member;
    g_autofree struct member *moved = memory_new(struct member, branch.member_count);
    id_array *by_frame = &branches->child_by_frame;
    size_t first_child = branches->all.count;
    for (uint32_t i = 0; i < branch.member_count; i++) {
        moved[i] = (struct member){members[i].node,
                                   branch.depth ? nodes[members[i].shown].parent : members[i].node};
        uint32_t frame = nodes[moved[i].shown].frame;
        if (frame >= by_frame->count)
            array_resize(by_frame, (size_t)frame + 1);
        if (frame && !by_frame->items[frame]) {
            by_frame->items[frame] = (uint32_t)branches->all.count;
            array_push(&branches->all, (struct branch){.frame = frame});
        }
        if (frame)
            branches->all.items[by_frame->items[frame]].member_count++;
    }
    uint32_t end = branch.first_member;
    for (size_t child = first_child; child < branches->all.count; child++) {
        end += branches->all.items[child].member_count;
        branches->all.items[child].first_member = end; /* counts down as it is filled */
    }
    for (uint32_t i = 0; i < branch.member_count; i++) {
        uint32_t child = by_frame->items[nodes[moved[i].shown].frame];
        branches->members.items[child ? --branches->all.items[child].first_member : end++] =
            moved[i];
    }
    for (size_t child = first_child; child < branches->all.count; child++)
        by_frame->items[branches->all.items[child].frame] = 0;
}

static int heaviest_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct branch *a = left, *b = right;
    return a->weight != b->weight ? ORDER(b->weight, a->weight) : ORDER(a->frame, b->frame);
}

const struct branch *branches_open(struct branches *branches, uint32_t id) {
    struct branch branch = branches->all.items[id];
    if (branch.is_open)
        return &branches->all.items[id];
    branch.is_open = true;
    branch.first_child = (uint32_t)branches->all.count;
    if (branches->inverted)
        add_callers(branches, branch);
    else
        add_callees(branches, branches->members.items[branch.first_member].node);
    branch.child_count = (uint32_t)branches->all.count - branch.first_child;
    struct branch *children = branches->all.items + branch.first_child;
    for (uint32_t i = 0; i < branch.child_count; i++) {
        children[i].parent = id;
        children[i].depth = branch.depth + 1;
        sum_members(branches, &children[i]);
        branch.own = amount_minus(branch.own, children[i].amount);
    }
    array_sort_items(children, branch.child_count, sizeof *children, heaviest_first, NULL);
    branches->all.items[id] = branch;
    return &branches->all.items[id];
}

void branches_path(const struct branches *branches, uint32_t branch, id_array *frames) {
    array_resize(frames, branches->all.items[branch].depth);
    for (; branch != BRANCH_ROOT; branch = branches->all.items[branch].parent)
        frames->items[branches->all.items[branch].depth - 1] = branches->all.items[branch].frame;
}

uint32_t branches_follow(struct branches *branches, const id_array *frames) {
    uint32_t at = BRANCH_ROOT;
    for (size_t depth = 0; depth < frames->count && branches->all.items[at].depth == depth;
         depth++) {
        const struct branch *branch = branches_open(branches, at);
        for (uint32_t i = 0; i < branch->child_count; i++)
            if (branches->all.items[branch->first_child + i].frame == frames->items[depth])
                at = branch->first_child + i;
    }
    return at;
}

uint32_t branches_find_site(struct branches *branches, uint32_t site) {
    const stack_table *nodes = &branches->folding->stacks;
    uint32_t node = branches->folding->site_nodes[site];
    id_array frames = {0};
    if (!branches->inverted)
        stacks_unwind(nodes, node, &frames);
    for (; branches->inverted && node != STACK_EMPTY; node = nodes->items[node].parent)
        array_push(&frames, nodes->items[node].frame);
    uint32_t found = branches_follow(branches, &frames);
    array_free(&frames);
    return found;
}
