#include "reader/symbols/symbolize.h"

#include "model/limits.h"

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
    size_t walked; /* nodes, each again in every address space; past a limit, stacks stay empty */
};

static uint32_t step_of(struct walker *walker, uint32_t node, uint32_t space) {
    const struct native_node *nodes = walker->native->nodes.items;
    walker->pending.count = 0;
    for (; node && walker->space_by_node[node] != space + 1; node = nodes[node].parent)
        array_push(&walker->pending, node);
    walker->walked += walker->pending.count;
    uint32_t id = walker->step_by_node[node];
    while (walker->pending.count) {
        node = walker->pending.items[--walker->pending.count];
        struct step step = {.parent = id, .place = NO_PLACE, .frame = nodes[node].frame};
        /* The call is just before the return address, which may be in the next line or function. */
        uint64_t call = nodes[node].address - 1;
        if (call < UINT64_MAX - 1) { /* unwinders end some stacks with 0 or -1 */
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
    for (size_t i = 0; i < order.count && walker->walked <= LIMIT_ROWS; i++) {
        struct native_stack stack = native->stacks.items[order.items[i]];
        by_native[order.items[i]] =
            step_of(walker, stack.node, walker->spaces.by_generation[stack.generation]);
    }
    array_free(&order);
}

/* A step's stack, and what a named frame below it needs: the native frames at the stack's end are
 * of one place, and the named one may belong between two of them. */
struct expansion {
    uint32_t stack;
    uint32_t settled;     /* the stack without the frames that may yet be passed */
    struct frame_run run; /* of the innermost native step */
    uint32_t settled_count;
};

/* How many frames, from the outer end, two places in one function have in common. */
static uint32_t shared_frames(const struct catalog *catalog, const struct naming *naming,
                              struct frame_run a, struct frame_run b) {
    uint32_t count = 0;
    while (count < MIN(a.count, b.count)) {
        uint32_t left = naming->frames.items[a.first + count];
        uint32_t right = naming->frames.items[b.first + count];
        if (left != right)
            return count +
                   (catalog->frames.items[left].function == catalog->frames.items[right].function);
        count++;
    }
    return count;
}

static uint32_t push_run(stack_table *stacks, uint32_t stack, const struct naming *naming,
                         struct frame_run run, uint32_t from, uint32_t to) {
    for (uint32_t i = from; i < to; i++)
        stack = stacks_push(stacks, stack, naming->frames.items[run.first + i]);
    return stack;
}

static struct expansion expand(stack_table *stacks, const struct catalog *catalog,
                               const struct naming *naming, struct expansion at, struct step step) {
    struct frame_run run =
        step.place == NO_PLACE ? (struct frame_run){0} : naming->runs[step.place];
    if (step.frame) {
        uint32_t shared = shared_frames(catalog, naming, at.run, run);
        uint32_t count = MAX(shared ? shared : at.run.count, at.settled_count);
        at.settled = push_run(stacks, at.settled, naming, at.run, at.settled_count, count);
        at.settled = stacks_push(stacks, at.settled, step.frame);
        at.settled_count = count;
    } else {
        at = (struct expansion){.settled = at.stack, .run = run};
    }
    at.stack = push_run(stacks, at.settled, naming, at.run, at.settled_count, at.run.count);
    return at;
}

static void expand_steps(struct symbolized *out, const struct walker *walker,
                         const struct catalog *catalog, const struct naming *naming) {
    g_autofree struct expansion *by_step = memory_new(struct expansion, walker->steps.count);
    for (size_t i = 1; i < walker->steps.count; i++) {
        struct step step = walker->steps.items[i];
        by_step[i] = expand(&out->stacks, catalog, naming, by_step[step.parent], step);
    }
    for (size_t i = 0; i < walker->native->stacks.count; i++)
        out->by_native[i] = by_step[out->by_native[i]].stack;
}

static void leave_out_allocator(struct symbolized *out, const struct capture *capture) {
    const struct catalog *catalog = &capture->catalog;
    g_autofree bool *is_allocator = memory_new(bool, catalog->frames.count);
    for (uint32_t frame = 1; frame < catalog->frames.count; frame++)
        is_allocator[frame] = capture->native.is_allocator(catalog, frame);
    g_autofree uint32_t *kept = memory_new(uint32_t, out->stacks.count);
    for (uint32_t i = 1; i < out->stacks.count; i++) {
        struct stack stack = out->stacks.items[i];
        bool is_cut = kept[stack.parent] != stack.parent || is_allocator[stack.frame];
        kept[i] = is_cut ? kept[stack.parent] : i;
    }
    for (size_t i = 0; i < capture->native.stacks.count; i++)
        out->by_native[i] = kept[out->by_native[i]];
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
    if (walker.walked > LIMIT_ROWS)
        facts_add(
            &capture->facts, FACT_WARNING,
            "its native stacks are past the limit on their size, so the later ones are left out");

    struct naming naming;
    naming_run(&naming, capture, &walker.spaces, walker.places.items, walker.places.count, context);
    expand_steps(out, &walker, &capture->catalog, &naming);
    if (native->is_allocator)
        leave_out_allocator(out, capture);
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
