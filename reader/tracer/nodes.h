/* The images, codes and stack nodes that a `tracekit record` capture defines.
 *
 * A node gives its image and an offset, so nothing depends on what was loaded when. Each image gets
 * a range of its own in one made-up address space, which the symbolizer reads like any other. */
#pragma once

#include "reader/tracer/record.h"

struct tracer_nodes {
    struct capture *capture;
    struct stream *stream;
    /* Numbers start afresh with each program; these many are earlier programs'. */
    size_t earlier_nodes, earlier_images;
    ARRAY(struct frame) codes;
    id_array depths; /* by the capture's node */
};

void tracer_nodes_free(struct tracer_nodes *nodes);
void tracer_nodes_begin_program(struct tracer_nodes *nodes);

/* Takes an IMAGE, SEGMENT, CODE or node record. These two fail with a fault on the stream. */
MUST_CHECK bool tracer_nodes_define(struct tracer_nodes *nodes, const struct trace_record *record);

/* The capture's native stack for one of the file's nodes. */
MUST_CHECK bool tracer_nodes_stack(const struct tracer_nodes *nodes, uint64_t number,
                                   uint32_t *stack);
