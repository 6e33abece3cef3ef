#include "model/stacks.h"

enum { MOST_LINKED = 8 };

void stacks_init(stack_table *stacks) {
    *stacks = (stack_table){0};
    array_push(stacks, (struct stack){0});
}

void stacks_free(stack_table *stacks) {
    array_free(stacks);
    array_free(&stacks->links);
    table_free(&stacks->unlinked);
    array_free(&stacks->unlinked_ids);
}

/* The link that leads to a stack, or the empty one where it belongs; NULL if it is to be hashed. */
static ALWAYS_INLINE uint32_t *find_link(const stack_table *stacks, struct stack stack) {
    struct stack_link *links = stacks->links.items;
    uint32_t *link = &links[stack.parent].first_child;
    for (size_t passed = 1; *link && stacks->items[*link].frame != stack.frame; passed++) {
        if (passed == MOST_LINKED)
            return NULL;
        link = &links[*link].next_sibling;
    }
    return link;
}

/* The id of a stack that has been seen. One that has not is noted under the next id. */
static ALWAYS_INLINE uint32_t find_or_note(stack_table *stacks, struct stack stack) {
    uint32_t next = (uint32_t)stacks->links.count, *link = find_link(stacks, stack);
    if (link)
        return *link ? *link : (*link = next);
    uint32_t index = table_intern(&stacks->unlinked, &stack);
    if (index == stacks->unlinked_ids.count)
        array_push(&stacks->unlinked_ids, next);
    return stacks->unlinked_ids.items[index];
}

static G_GNUC_NO_INLINE void catch_up(stack_table *stacks) {
    while (stacks->links.count < stacks->count) {
        if (stacks->links.count != STACK_EMPTY)
            find_or_note(stacks, stacks->items[stacks->links.count]);
        array_push(&stacks->links, (struct stack_link){0});
    }
}

uint32_t stacks_find(stack_table *stacks, struct stack stack) {
    catch_up(stacks);
    const uint32_t *link = find_link(stacks, stack);
    if (link)
        return *link ? *link : TABLE_ABSENT;
    uint32_t index = table_find(&stacks->unlinked, &stack);
    return index == TABLE_ABSENT ? index : stacks->unlinked_ids.items[index];
}

uint32_t stacks_push(stack_table *stacks, uint32_t parent, uint32_t frame) {
    if (G_UNLIKELY(stacks->links.count < stacks->count))
        catch_up(stacks);
    uint32_t id = find_or_note(stacks, (struct stack){parent, frame});
    if (id < stacks->count)
        return id;
    if (G_UNLIKELY(id == INT32_MAX))
        memory_exhausted();
    array_push(stacks, (struct stack){parent, frame});
    array_push(&stacks->links, (struct stack_link){0});
    return id;
}

void stacks_unwind(const stack_table *stacks, uint32_t stack, id_array *frames) {
    frames->count = 0;
    for (; stack != STACK_EMPTY; stack = stacks->items[stack].parent)
        array_push(frames, stacks->items[stack].frame);
    for (size_t low = 0, high = frames->count; low + 1 < high; low++, high--) {
        uint32_t frame = frames->items[low];
        frames->items[low] = frames->items[high - 1];
        frames->items[high - 1] = frame;
    }
}

struct stack_link *stacks_link(const stack_table *stacks) {
    struct stack_link *links = memory_new(struct stack_link, stacks->count);
    for (uint32_t node = (uint32_t)stacks->count - 1; node > 0; node--) {
        struct stack_link *parent = &links[stacks->items[node].parent];
        links[node].next_sibling = parent->first_child;
        parent->first_child = node;
    }
    return links;
}
