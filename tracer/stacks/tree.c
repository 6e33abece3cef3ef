#include "tracer/stacks/tree.h"

#include "tracer/picks.h"
#include "tracer/stacks/codes.h"
#include "tracer/transport/ring.h"

/* A sampled run may last for months, and meet new stacks all the while. Its table is emptied at 4
 * MB, after which the stacks that come again are written again. */
enum { FIRST_CAPACITY = 1 << 12, MOST_SAMPLED_CAPACITY = 1 << 17 };

struct slot {
    struct step step;
    uint32_t parent, node; /* node 0 is the root, and marks a free slot */
    uint32_t image;
};

static struct tree {
    struct slot *slots;
    size_t capacity, used;
    uint32_t last_node;
    unsigned version;
} tree;

static struct slot *find(uint32_t parent, struct step step) {
    uint64_t key = step.address ^ (uint64_t)parent << 32 ^ (uint64_t)step.code << 20 ^ step.line;
    for (size_t at = (key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
        struct slot *slot = &tree.slots[at & (tree.capacity - 1)];
        if (!slot->node || (slot->parent == parent && steps_equal(slot->step, step)))
            return slot;
    }
}

static bool is_kept(const struct slot *slot) {
    return slot->node && !images_is_unloaded(slot->image);
}

static bool grow(void) {
    struct tree old = tree;
    size_t capacity = FIRST_CAPACITY, kept = 0;
    for (size_t i = 0; old.slots && i < old.capacity; i++)
        kept += is_kept(&old.slots[i]);
    while (capacity < 3 * kept)
        capacity *= 2;
    bool is_emptied = picks.period_bytes && capacity > MOST_SAMPLED_CAPACITY;
    capacity = is_emptied ? MOST_SAMPLED_CAPACITY : capacity;
    struct slot *slots = pages_new(capacity * sizeof *slots);
    if (!slots)
        return false;
    tree.capacity = 0; /* the child of a fork at this moment must not unmap the wrong size */
    atomic_signal_fence(memory_order_seq_cst);
    tree.slots = slots;
    atomic_signal_fence(memory_order_seq_cst);
    tree.capacity = capacity;
    tree.used = 0;
    for (size_t i = 0; !is_emptied && old.slots && i < old.capacity; i++) {
        if (is_kept(&old.slots[i])) {
            *find(old.slots[i].parent, old.slots[i].step) = old.slots[i];
            tree.used++;
        }
    }
    pages_free(old.slots, old.capacity * sizeof *slots);
    return true;
}

/* Gives the step's image. */
static uint32_t write_node(uint32_t parent, struct step step) {
    struct trace_record record = {TRACE_CUT_NODE, .numbers = {parent}};
    if (step.address || step.code) {
        struct place place = step.address ? images_place(step.address) : (struct place){0};
        uint32_t code = step.code ? codes_write(step.code) : 0;
        record =
            (struct trace_record){step.code ? TRACE_CODE_NODE : TRACE_NATIVE_NODE,
                                  .numbers = {parent, place.image, place.offset, code, step.line}};
    }
    ring_write(&record);
    return (uint32_t)record.numbers[1];
}

unsigned tree_version(void) {
    return tree.version + images_unloaded.count;
}

static NOINLINE uint32_t add_child(uint32_t parent, struct step step) {
    if ((!tree.slots || tree.used * 2 >= tree.capacity) && !grow()) {
        ring_abandon(CHANNEL_NO_MEMORY);
        return 0;
    }
    struct slot *slot = find(parent, step);
    tree.used += !slot->node;
    *slot = (struct slot){step, parent, ++tree.last_node, write_node(parent, step)};
    return slot->node;
}

uint32_t tree_child(uint32_t parent, struct step step) {
    const struct slot *slot = tree.slots ? find(parent, step) : NULL;
    return slot && is_kept(slot) ? slot->node : add_child(parent, step);
}

uint32_t tree_node(struct stack *stack) {
    if (stack->tree_version != tree_version())
        stack->known = 0;
    stack->tree_version = tree_version();
    uint32_t node = stack->known ? stack->path[stack->known - 1].node : 0;
    for (; stack->known < stack->depth; stack->known++)
        node = stack->path[stack->known].node = tree_child(node, stack->path[stack->known].step);
    return node;
}

void tree_restart(void) {
    pages_free(tree.slots, tree.capacity * sizeof *tree.slots);
    tree = (struct tree){.version = tree.version + 1};
}
