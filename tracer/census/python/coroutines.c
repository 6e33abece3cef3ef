#include "tracer/census/python/coroutines.h"

#include "tracer/census/guard.h"
#include "tracer/census/python/walk.h"

enum {
    MOST_INSTANCES = 8, /* as of a pool of workers */
    MOST_FUNCTIONS = 256,
    /* Of a block that may be a coroutine: its first fields, and a frame of a thousand variables. */
    LEAST_BYTES = 64,
    MOST_BYTES = 8192,
};

static struct function {
    const void *code, *instances[MOST_INSTANCES];
    size_t count;
    uint32_t node; /* the least of those that made them; nodes are numbered as first seen */
} * functions;
static size_t function_count;

struct search {
    const void *type;
    code_test *is_wanted;
    size_t block;
};

static void note(const struct search *search, const void *coroutine, uint32_t node) {
    const void *frame = generator_frame(coroutine), *code = frame ? frame_code(frame) : NULL;
    if (!code || type_address(code) != python.code_type)
        return;
    struct function *at = functions;
    while (at < functions + function_count && at->code != code)
        at++;
    if (at == functions + function_count) {
        if (function_count == MOST_FUNCTIONS || !search->is_wanted(code))
            return;
        functions[function_count++] = (struct function){code, .node = node};
    }
    if (at->count < MOST_INSTANCES)
        at->instances[at->count] = coroutine;
    at->count++;
    at->node = node < at->node ? node : at->node;
}

static void search_blocks(void *argument) {
    for (struct search *search = argument; search->block < graph.count;) {
        const struct census_block *block = &graph.blocks[search->block++];
        const void *object = (const char *)block->address + GC_HEAD_BYTES;
        if (census_size(block) >= LEAST_BYTES && census_size(block) <= MOST_BYTES &&
            type_address(object) == search->type && object_is_live(object))
            note(search, object, block->node);
    }
}

void coroutines_reserve(struct queue *found, code_test *is_wanted) {
    struct search search = {python_symbol("PyCoro_Type"), .is_wanted = is_wanted};
    functions = graph_pages(MOST_FUNCTIONS * sizeof *functions);
    while (search.type && !guard_run(search_blocks, &search))
        continue;
    while (function_count) {
        struct function *first = functions;
        for (struct function *at = functions; at < functions + function_count; at++)
            first = at->node < first->node ? at : first;
        for (size_t i = 0; first->count <= MOST_INSTANCES && i < first->count; i++)
            if (walk_reserve(first->instances[i]))
                queue_add(found, (struct task){.address = first->instances[i]});
        *first = functions[--function_count];
    }
}
