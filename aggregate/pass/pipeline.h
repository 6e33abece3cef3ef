/* Runs a decoder on a thread of its own, and hands its events over in batches. */
#pragma once

#include "reader/format.h"

struct batch {
    const struct event *events;
    size_t count;
    size_t site_count;      /* every site that the events name is below this */
    const id_array *scopes; /* of the sites that are new since the last batch */
};

struct pipeline;

/* The stream and the capture belong to the decoder's thread until pipeline_finish(). */
MUST_CHECK struct pipeline *pipeline_start(const struct format *format, struct stream *stream,
                                           struct capture *capture);

/* Waits for the next batch, which is valid until the next call. False after the last. */
bool pipeline_next(struct pipeline *pipeline, struct batch *batch);

/* Frees the pipeline, whose batches must all have been taken, and gives the decoder's result. */
MUST_CHECK bool pipeline_finish(struct pipeline *pipeline, struct error *err);
