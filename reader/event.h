/* What happened in a run, in the form that every decoder hands to the aggregates. */
#pragma once

#include "base/compiler.h"

enum event_kind {
    EVENT_ALLOCATE,  /* address (never 0), size, site */
    EVENT_FREE,      /* address (never 0) */
    EVENT_TEMPORARY, /* address (0 if unknown), size, site: an allocation, and its free at once */
    EVENT_MAP,       /* address, size, site */
    EVENT_UNMAP,     /* address, size */
    EVENT_THREAD,    /* thread: the one that the following events are on; 0 at first */
    EVENT_SNAPSHOT,  /* time_ns since the start, size: the resident size, or 0 if unknown */
    EVENT_LENGTH,    /* time_ns: how long the run will be, in a file with evenly spaced snapshots */
    EVENT_HEAP_SIZE, /* size: the heap at the next snapshot, in a file without allocations */
    EVENT_SAMPLE,    /* site, metric, value, count */
    EVENT_TIMED_SAMPLE, /* the same, for a metric that is `timed` */
    EVENT_OBJECT_NEW,   /* address (never 0), site, metric: the one that survivors count in */
    EVENT_OBJECT_END,   /* address (never 0) */
    EVENT_RESERVE,      /* address, size, site: a mapping without access, which holds no memory */
    EVENT_COMMIT,       /* address, size, site: access is given to whatever is reserved there */
    EVENT_DECOMMIT,     /* address, size, site: access is taken from whatever is mapped there */
    EVENT_REMAP,    /* address, size, site: where the range that was just unmapped has moved to */
    EVENT_CHANGE,   /* site, value, count: in what it holds, in a heap that has no blocks */
    EVENT_EXEC,     /* another program takes over: every block and mapping ends */
    EVENT_SAMPLING, /* size: the period by which blocks were picked. It comes before any block */
};

struct event {
    union {
        uint64_t address;
        int64_t time_ns, count;
    };
    union {
        int64_t size, value;
    };
    union {
        uint32_t site, thread;
    };
    uint16_t kind, metric;
};

/* Stores an event member by member. Copying it whole goes through the stack, which stalls. */
static ALWAYS_INLINE void event_put(struct event *slot, struct event event) {
    slot->address = event.address;
    slot->size = event.size;
    slot->site = event.site;
    slot->kind = event.kind;
    slot->metric = event.metric;
}

enum { SINK_LEAST_ROOM = 256 };

/* A decoder fills the room from `next` to `end`; `flush` takes what is there and makes room for at
 * least SINK_LEAST_ROOM more. */
struct event_sink {
    struct event *next, *end;
    void (*flush)(struct event_sink *sink, size_t site_count);
};

/* Where formats differ in what they call a peak or a temporary allocation. */
struct heap_rules {
    bool first_peak_wins;         /* of equal peaks; otherwise the last */
    bool temporary_means_at_once; /* freed by the very next event; otherwise by a threshold */
};
