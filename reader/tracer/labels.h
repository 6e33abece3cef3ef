/* The labels that each thread of a `tracekit record` capture has, as its LABEL records change them.
 */
#pragma once

#include "reader/capture.h"
#include "tracer/format.h"

/* Each is a set of the capture's labels. */
struct thread_labels {
    uint32_t own;
    uint32_t all, shared; /* its own together with `shared`, which may be out of date */
};

struct tracer_labels {
    struct capture *capture;
    struct stream *stream;
    uint32_t shared; /* by all threads */
    ARRAY(struct thread_labels) by_thread;
};

/* False comes with a fault on the stream. */
MUST_CHECK bool tracer_labels_take(struct tracer_labels *labels, const struct trace_record *record);

uint32_t tracer_labels_of(struct tracer_labels *labels, uint32_t thread);

/* Takes all labels away, and releases the memory. */
void tracer_labels_clear(struct tracer_labels *labels);
