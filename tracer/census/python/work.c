#include "tracer/census/python/work.h"

#include "tracer/census/guard.h"

enum { LEAST_TASKS = 1 << 12, PREFETCH_AHEAD = 8 };

void queue_make_room(struct queue *queue) {
    size_t count = queue->end - queue->start, room = LEAST_TASKS + 2 * count;
    struct task *tasks = room > queue->room ? graph_pages(room * sizeof *tasks) : queue->tasks;
    if (count)
        memmove(tasks, queue->tasks + queue->start, count * sizeof *tasks);
    if (tasks == queue->tasks)
        room = queue->room;
    else if (queue->tasks)
        pages_free(queue->tasks, queue->room * sizeof *tasks);
    *queue = (struct queue){tasks, .end = count, .room = room};
}

struct drain {
    struct queue *queue;
    void (*work)(struct task task);
};

static void do_tasks(void *argument) {
    const struct drain *drain = argument;
    for (struct queue *queue = drain->queue; !queue_is_empty(queue);) {
        if (queue->start + PREFETCH_AHEAD < queue->end)
            __builtin_prefetch(queue->tasks[queue->start + PREFETCH_AHEAD].address);
        drain->work(queue->tasks[queue->start++]);
    }
}

void queue_drain(struct queue *queue, void (*work)(struct task task)) {
    while (!guard_run(do_tasks, &(struct drain){queue, work}))
        continue;
}

uint64_t *marks_new_region(struct marks *marks, size_t region) {
    if (!marks->regions)
        marks->regions = graph_pages(MARK_REGIONS * sizeof *marks->regions);
    return marks->regions[region] = graph_pages((1 << (MARK_REGION_BITS - MARK_GRAIN_BITS)) / 8);
}
