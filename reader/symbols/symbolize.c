#include "reader/symbols/symbolize.h"

#define NO_PLACE UINT32_MAX

/* A node of the capture's tree, as it reads in one address space. */
struct step {
    uint32_t parent; /* a step */
    uint32_t place;
    uint32_t frame; /* for a node that is already named */
};

struct walker {
    const struct native *native;
    struct spaces spaces;
    TABLE(struct place) places;
    TABLE(struct step) steps;
    uint32_t *step_by_node, *space_by_node; /* the space, plus 1, that the step holds for */
    id_array pending;
};

static uint32_t step_of(struct walker *walker, uint32_t node, uint32_t space) {
    const struct native_node *nodes = walker->native->nodes.items;
    walker->pending.count = 0;
    for (; node && walker->space_by_node[node] != space + 1; node = nodes[node].parent)
        array_push(&walker->pending, node);
    uint32_t id = walker->step_by_node[node];
    while (walker->pending.count) {
        node = walker->pending.items[--walker->pending.count];
        struct step step = {.parent = id, .place = NO_PLACE, .frame = nodes[node].frame};
        /* A return address may be the first of the next line or function; the call is before it. */
        uint64_t call = nodes[node].address - 1;
        if (!step.frame && call < UINT64_MAX - 1) { /* unwinders end some stacks with 0 or -1 */
            struct place place = spaces_find(&walker->spaces, space, call);
            step.place = table_intern(&walker->places, &place);
        }
        id = walker->step_by_node[node] = table_intern(&walker->steps, &step);
        walker->space_by_node[node] = space + 1;
    }
    return id;
}

static int compare_generations(const void *a, const void *b, void *stacks) {
    const struct native_stack *all = stacks;
    return ORDER(all[*(const uint32_t *)a].generation, all[*(const uint32_t *)b].generation);
}

/* Leaves each native stack's step in `by_native`. */
static void walk_stacks(struct walker *walker, uint32_t *by_native) {
    const struct native *native = walker->native;
    id_array order = {0};
    for (uint32_t i = 1; i < native->stacks.count; i++)
        array_push(&order, i);
    array_sort(&order, compare_generations, native->stacks.items);
    for (size_t i = 0; i < order.count; i++) {
        struct native_stack stack = native->stacks.items[order.items[i]];
        by_native[order.items[i]] =
            step_of(walker, stack.node, walker->spaces.by_generation[stack.generation]);
    }
    array_free(&order);
}

static void expand_steps(struct symbolized *out, const struct walker *walker,
                         const struct naming *naming) {
    g_autofree uint32_t *stack_by_step = memory_new(uint32_t, walker->steps.count);
    for (size_t i = 1; i < walker->steps.count; i++) {
        struct step step = walker->steps.items[i];
        uint32_t stack = stack_by_step[step.parent];
        struct frame_run run =
            step.place == NO_PLACE ? (struct frame_run){0} : naming->runs[step.place];
        for (uint32_t j = 0; j < run.count; j++)
            stack = stacks_push(&out->stacks, stack, naming->frames.items[run.first + j]);
        stack_by_step[i] = step.frame ? stacks_push(&out->stacks, stack, step.frame) : stack;
    }
    for (size_t i = 0; i < walker->native->stacks.count; i++)
        out->by_native[i] = stack_by_step[out->by_native[i]];
}

void symbolize(struct symbolized *out, struct capture *capture,
               const struct naming_context *context) {
    const struct native *native = &capture->native;
    *out = (struct symbolized){.by_native = memory_new(uint32_t, native->stacks.count)};
    stacks_init(&out->stacks);
    struct walker walker = {.native = native,
                            .step_by_node = memory_new(uint32_t, native->nodes.count),
                            .space_by_node = memory_new(uint32_t, native->nodes.count)};
    array_push(&walker.steps, (struct step){.place = NO_PLACE});
    spaces_init(&walker.spaces, native);
    walk_stacks(&walker, out->by_native);

    struct naming naming;
    naming_run(&naming, capture, &walker.spaces, walker.places.items, walker.places.count, context);
    expand_steps(out, &walker, &naming);
    naming_free(&naming);
    spaces_free(&walker.spaces);
    table_free(&walker.places);
    table_free(&walker.steps);
    array_free(&walker.pending);
    g_free(walker.step_by_node);
    g_free(walker.space_by_node);
}

void symbolized_free(struct symbolized *symbolized) {
    stacks_free(&symbolized->stacks);
    g_clear_pointer(&symbolized->by_native, g_free);
}
