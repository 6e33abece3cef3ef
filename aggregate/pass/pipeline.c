#include "aggregate/pass/pipeline.h"

#include "base/parallel.h"

#include <pthread.h>

/* The ring is larger than a core's own cache: taking lines out of another core's is slow. */
enum { BATCH_EVENTS = 4096, BATCHES = 64 };

/* A side that has to wait sleeps until this many batches are ready for it: waking a thread costs
 * about as much as a batch does. */
enum { WAKE_AFTER = BATCHES / 4 };

struct pipeline {
    struct event_sink sink; /* first, so that the sink leads back here */
    const struct format *format;
    struct stream *stream;
    struct capture *capture;
    pthread_t thread;
    bool decoded;
    struct error failure;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t filled, released; /* batches so far */
    bool holding, finished;
    struct batch batches[BATCHES];
    struct event events[BATCHES][BATCH_EVENTS];
};

static void offer_room(struct pipeline *pipeline) {
    pipeline->sink.next = pipeline->events[pipeline->filled % BATCHES];
    pipeline->sink.end = pipeline->sink.next + BATCH_EVENTS;
}

static void hand_over(struct pipeline *pipeline, size_t site_count, bool last) {
    const struct event *events = pipeline->events[pipeline->filled % BATCHES];
    pipeline->batches[pipeline->filled % BATCHES] =
        (struct batch){events, (size_t)(pipeline->sink.next - events), site_count};
    pthread_mutex_lock(&pipeline->lock);
    pipeline->finished = last;
    if (++pipeline->filled - pipeline->released == WAKE_AFTER || last)
        pthread_cond_signal(&pipeline->changed);
    while (!last && pipeline->filled - pipeline->released == BATCHES)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    pthread_mutex_unlock(&pipeline->lock);
    offer_room(pipeline);
}

static void flush(struct event_sink *sink, size_t site_count) {
    hand_over((struct pipeline *)sink, site_count, false);
}

static void *decode(void *data) {
    struct pipeline *pipeline = data;
    pipeline->decoded =
        format_read(pipeline->format, pipeline->stream, pipeline->capture, &pipeline->failure);
    hand_over(pipeline, pipeline->capture->sites.count, true);
    return NULL;
}

struct pipeline *pipeline_start(const struct format *format, struct stream *stream,
                                struct capture *capture) {
    struct pipeline *pipeline = memory_new(struct pipeline, 1);
    pipeline->sink.flush = flush;
    pipeline->format = format;
    pipeline->stream = stream;
    pipeline->capture = capture;
    capture->sink = &pipeline->sink;
    offer_room(pipeline);
    pthread_mutex_init(&pipeline->lock, NULL);
    pthread_cond_init(&pipeline->changed, NULL);
    pipeline->thread = parallel_start(decode, pipeline);
    return pipeline;
}

bool pipeline_next(struct pipeline *pipeline, struct batch *batch) {
    pthread_mutex_lock(&pipeline->lock);
    pipeline->released += pipeline->holding;
    if (pipeline->filled - pipeline->released == BATCHES - WAKE_AFTER)
        pthread_cond_signal(&pipeline->changed);
    while (pipeline->filled == pipeline->released && !pipeline->finished)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    pipeline->holding = pipeline->filled > pipeline->released;
    pthread_mutex_unlock(&pipeline->lock);
    if (pipeline->holding)
        *batch = pipeline->batches[pipeline->released % BATCHES];
    return pipeline->holding;
}

bool pipeline_finish(struct pipeline *pipeline, struct error *err) {
    pthread_join(pipeline->thread, NULL);
    bool decoded = pipeline->decoded;
    if (!decoded)
        *err = pipeline->failure;
    pipeline->capture->sink = NULL;
    pthread_mutex_destroy(&pipeline->lock);
    pthread_cond_destroy(&pipeline->changed);
    g_free(pipeline);
    return decoded;
}
