/* The queues and sets of a walk. A zeroed one is empty. */
#pragma once

#include "tracer/census/graph.h"

struct task {
    const void *address;
    uint32_t path;
    uint32_t detail; /* whatever else the queue's user needs */
};

struct queue {
    struct task *tasks;
    size_t start, end, room;
};

/* Drops the tasks that have been taken, and leaves room for more. */
void queue_make_room(struct queue *queue);

static ALWAYS_INLINE void queue_add(struct queue *queue, struct task task) {
    if (queue->end == queue->room)
        queue_make_room(queue);
    queue->tasks[queue->end++] = task;
}

static ALWAYS_INLINE bool queue_is_empty(const struct queue *queue) {
    return queue->start == queue->end;
}

/* Does each task, also those that are added meanwhile. A fault costs only the task that had it. */
void queue_drain(struct queue *queue, void (*work)(struct task task));

/* A set of objects: a bit for every 16 bytes, which no two objects share. */
enum { MARK_GRAIN_BITS = 4, MARK_REGION_BITS = 28, MARK_REGIONS = 1 << 20 };

struct marks {
    uint64_t **regions;
};

uint64_t *marks_new_region(struct marks *marks, size_t region);

static ALWAYS_INLINE uint64_t *marks_word(struct marks *marks, const void *object) {
    uint64_t address = (uintptr_t)object;
    size_t region = (address >> MARK_REGION_BITS) % MARK_REGIONS;
    uint64_t *words = marks->regions ? marks->regions[region] : NULL;
    return (words ? words : marks_new_region(marks, region)) +
           (address % (1 << MARK_REGION_BITS) >> MARK_GRAIN_BITS) / 64;
}

static ALWAYS_INLINE uint64_t marks_bit(const void *object) {
    return UINT64_C(1) << ((uintptr_t)object >> MARK_GRAIN_BITS) % 64;
}

static ALWAYS_INLINE bool marks_has(const struct marks *marks, const void *object) {
    return marks->regions &&
           marks->regions[((uint64_t)(uintptr_t)object >> MARK_REGION_BITS) % MARK_REGIONS] &&
           *marks_word((struct marks *)marks, object) & marks_bit(object);
}

/* These two give whether the set has changed. */
static ALWAYS_INLINE bool marks_add(struct marks *marks, const void *object) {
    uint64_t *word = marks_word(marks, object), before = *word;
    return (*word |= marks_bit(object)) != before;
}

static inline bool marks_remove(struct marks *marks, const void *object) {
    if (!marks_has(marks, object))
        return false;
    *marks_word(marks, object) &= ~marks_bit(object);
    return true;
}
