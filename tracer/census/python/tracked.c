#include "tracer/census/python/tracked.h"

#include "tracer/census/guard.h"
#include "tracer/census/python/walk.h"
#include "tracer/census/python/work.h"
#include "tracer/census/scan.h"
#include "tracer/stacks/images.h"

/* The collector's lists begin this early in the interpreter's state. Just where differs even
 * between patch releases, so they are told by their links. */
enum { LISTS_WITHIN_BYTES = 16 << 10, LINK_FLAG_BITS = 3 };

struct gc_head {
    uintptr_t next;
    uintptr_t previous; /* or, once it is unreached, its other references */
};

static struct marks marks;
static struct queue unreached;

static struct gc_head *linked(uintptr_t link) {
    return (struct gc_head *)(link & ~(uintptr_t)LINK_FLAG_BITS);
}

static struct gc_head *head_of(const void *object) {
    return (struct gc_head *)object - 1;
}

bool tracked_is_unreached(const void *object) {
    return marks_has(&marks, object);
}

bool tracked_has_other_references(const void *object) {
    return (intptr_t)head_of(object)->previous > 0;
}

static void read_list(void *argument) {
    const struct gc_head *list = argument, *at = linked(list->next);
    if (at == list || !memory_is_writable((uintptr_t)at, sizeof *at) ||
        linked(at->previous) != list || !object_is_at((uintptr_t)(at + 1)) ||
        !object_has_gc(at + 1))
        return;
    for (const struct gc_head *before = list; at != list && linked(at->previous) == before;
         before = at, at = linked(at->next))
        if (!walk_has_seen(at + 1) && object_is_at((uintptr_t)(at + 1)) &&
            marks_add(&marks, at + 1))
            queue_add(&unreached, (struct task){.address = at + 1});
}

/* The tasks stay in the queue, since nothing is added meanwhile. */
static void for_each_unreached(void (*work)(struct task task)) {
    struct queue all = unreached;
    queue_drain(&all, work);
}

static void copy_count(struct task task) {
    head_of(task.address)->previous = PYTHON_FIELD(uint32_t, task.address, 0);
}

static int subtract(const void *object, void *unused) {
    (void)unused;
    if (tracked_is_unreached(object))
        head_of(object)->previous--;
    return 0;
}

static void subtract_references(struct task task) {
    object_traverse(task.address, subtract, NULL);
}

void tracked_count(const void *interpreter) {
    for (size_t at = 0; at < LISTS_WITHIN_BYTES && at < python.layout.interpreter_bytes;
         at += sizeof(uintptr_t))
        guard_run(read_list, (char *)interpreter + at);
    for_each_unreached(copy_count);
    for_each_unreached(subtract_references);
}

static bool is_kept(const void *object) {
    return tracked_is_unreached(object) && !walk_has_seen(object) &&
           tracked_has_other_references(object);
}

__attribute__((no_sanitize("address"))) static void read_variables(uintptr_t start, uintptr_t end,
                                                                   void *context) {
    const struct mapping *mapping = context;
    for (const void *const *at = (const void *const *)start; (uintptr_t)(at + 1) <= end; at++)
        if (is_kept(*at) && (uintptr_t)*at % sizeof(struct gc_head) == 0)
            walk_reach(*at, graph_path((struct census_path){.text = graph_text(mapping->path),
                                                            .offset = (uintptr_t)at - mapping->bias,
                                                            .place = CENSUS_VARIABLE}));
}

void tracked_reach_from_variables(const struct mappings *mappings) {
    for (struct mapping *at = mappings->items; at < mappings->items + mappings->count; at++)
        if (at->kind == MAPPING_BINARY && !range_has(images_own_code, at->start))
            scan_touched(at->start, at->end, read_variables, at);
}

void tracked_reach_kept(uint32_t path) {
    for (size_t i = unreached.start; i < unreached.end; i++)
        if (is_kept(unreached.tasks[i].address))
            walk_reach(unreached.tasks[i].address, path);
}

void tracked_reach_rest(uint32_t path) {
    for (size_t i = unreached.start; i < unreached.end; i++)
        walk_reach(unreached.tasks[i].address, path);
}
