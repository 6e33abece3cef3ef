#include "aggregate/pass/pipeline.h"

#include "aggregate/pass/scope_peaks.h"
#include "base/parallel.h"
#include "base/relay.h"

/* The ring is larger than a core's own cache: taking lines out of another core's is slow. */
enum { BATCH_EVENTS = 2048, BATCHES = 64 };

/* Waking a thread costs about as much as a batch does. */
enum { WAKE_AFTER = BATCHES / 4 };

struct pipeline {
    struct event_sink sink; /* first, so that the sink leads back here */
    const struct format *format;
    struct stream *stream;
    struct capture *capture;
    pthread_t thread;
    bool decoded;
    struct error failure;

    struct relay relay;
    size_t filling;
    struct scope_numbering numbering;
    id_array scopes[BATCHES];
    struct batch batches[BATCHES];
    struct event (*ring)[BATCH_EVENTS];
    /* Stores straight into the ring would wait for the other core, a line at a time. */
    struct event own[BATCH_EVENTS];
};

static void offer_room(struct pipeline *pipeline) {
    pipeline->sink.next = pipeline->own;
    pipeline->sink.end = pipeline->sink.next + BATCH_EVENTS;
}

static void hand_over(struct event_sink *sink, size_t site_count) {
    struct pipeline *pipeline = (struct pipeline *)sink;
    size_t count = (size_t)(sink->next - pipeline->own);
    const struct event *events =
        memcpy(pipeline->ring[pipeline->filling], pipeline->own, count * sizeof *events);
    id_array *scopes = &pipeline->scopes[pipeline->filling];
    scope_numbering_describe(&pipeline->numbering, pipeline->capture, scopes);
    pipeline->batches[pipeline->filling] = (struct batch){events, count, site_count, scopes};
    pipeline->filling = relay_send(&pipeline->relay);
    offer_room(pipeline);
}

static void *decode(void *data) {
    struct pipeline *pipeline = data;
    pipeline->decoded =
        format_read(pipeline->format, pipeline->stream, pipeline->capture, &pipeline->failure);
    hand_over(&pipeline->sink, pipeline->capture->sites.count);
    relay_finish(&pipeline->relay);
    return NULL;
}

struct pipeline *pipeline_start(const struct format *format, struct stream *stream,
                                struct capture *capture) {
    struct pipeline *pipeline = memory_new(struct pipeline, 1);
    pipeline->ring = g_malloc_n(BATCHES, sizeof *pipeline->ring);
    pipeline->sink.flush = hand_over;
    pipeline->format = format;
    pipeline->stream = stream;
    pipeline->capture = capture;
    capture->sink = &pipeline->sink;
    offer_room(pipeline);
    relay_init(&pipeline->relay, BATCHES, WAKE_AFTER);
    pipeline->thread = parallel_start(decode, pipeline);
    return pipeline;
}

bool pipeline_next(struct pipeline *pipeline, struct batch *batch) {
    size_t slot;
    if (!relay_receive(&pipeline->relay, &slot))
        return false;
    *batch = pipeline->batches[slot];
    return true;
}

bool pipeline_finish(struct pipeline *pipeline, struct error *err) {
    pthread_join(pipeline->thread, NULL);
    bool decoded = pipeline->decoded;
    if (!decoded)
        *err = pipeline->failure;
    pipeline->capture->sink = NULL;
    table_free(&pipeline->numbering.scopes);
    for (size_t i = 0; i < BATCHES; i++)
        array_free(&pipeline->scopes[i]);
    relay_free(&pipeline->relay);
    g_free(pipeline->ring);
    g_free(pipeline);
    return decoded;
}
