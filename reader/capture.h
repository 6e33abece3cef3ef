/* What a decoder fills: the tables that events refer to, facts about the run, and how it ended.
 * Events themselves pass through to the sink and are not kept. */
#pragma once

#include "model/allocator.h"
#include "model/census.h"
#include "model/facts.h"
#include "model/metric.h"
#include "model/site.h"
#include "reader/event.h"
#include "reader/io/stream.h"
#include "reader/native.h"

struct capture_site {
    uint32_t stack, context, native;
};

/* A quantity that the format states itself, through EVENT_SAMPLE. */
struct capture_metric {
    uint32_t name, unit;
    bool timed;         /* its samples come in their order among the snapshots */
    uint64_t magnitude; /* of the values given to capture_sample() */
    bool has_negative_values;
};

/* A row of a census. The two sites are found after the pass. */
struct capture_held {
    uint32_t census, path, flags, native, type;
    uint32_t site, allocating_site;
    struct amount amount;
};

struct thread_key {
    uint64_t id, name;
};

struct capture {
    struct event_sink *sink;
    struct catalog catalog;
    struct native native;
    TABLE(uint64_t) thread_ids; /* thread 0, of id 0, stands for "unknown" */
    id_array thread_names;
    TABLE(struct thread_key) thread_keys; /* for capture_named_thread() */
    id_array threads_by_key;
    TABLE(struct label) labels;
    TABLE(struct context) contexts;
    TABLE(struct capture_site) sites;
    ARRAY(struct capture_metric) metrics;
    census_array censuses;
    ARRAY(struct capture_held) held; /* in order of census */
    fact_list facts;
    bool traces_heap;    /* it has allocation events, or would have if anything was allocated */
    bool states_heap;    /* in place of those, it has EVENT_CHANGE: see levels.h */
    int64_t duration_ns; /* as the file states it; the last snapshot may be later */
    bool evenly_timed;   /* snapshots give only an order; the pass spreads them over the duration */
    enum ending ending;
    size_t text_bytes;
    size_t row_text_bytes, measured_frames, measured_labels; /* for capture_within_limits() */
};

void capture_init(struct capture *capture);
void capture_free(struct capture *capture);

/* The sink, with room for `count` events, which is at most SINK_LEAST_ROOM. */
static ALWAYS_INLINE struct event_sink *capture_room(struct capture *capture, ptrdiff_t count) {
    struct event_sink *sink = capture->sink;
    if (G_UNLIKELY(sink->end - sink->next < count))
        sink->flush(sink, capture->sites.count);
    return sink;
}

static ALWAYS_INLINE void capture_emit(struct capture *capture, struct event event) {
    event_put(capture_room(capture, 1)->next++, event);
}

/* Each gives the id of a row, which is added if it is new. */
uint32_t capture_name(struct capture *capture, const char *bytes, size_t size);
uint32_t capture_thread(struct capture *capture, uint64_t thread_id);
uint32_t capture_context(struct capture *capture, struct context context);
uint32_t capture_site(struct capture *capture, struct capture_site site);
uint16_t capture_metric(struct capture *capture, const char *name, const char *unit, bool timed);
uint32_t capture_label(struct capture *capture, struct label label);

/* In place of capture_thread(), for formats in which each sample names its thread. An id that
 * comes back under another name is another thread. Either may be 0, for "unknown". */
uint32_t capture_named_thread(struct capture *capture, uint64_t thread_id, uint32_t name);

/* Adds to a site's share of a metric. False, with a fault on the stream, if sums could overflow. */
bool capture_sample(struct capture *capture, struct stream *stream, uint32_t site, uint16_t metric,
                    int64_t value, int64_t count);

/* False, with a fault on the stream, if a stack of that many frames is past the limit. */
MUST_CHECK bool capture_depth_allowed(struct stream *stream, uint64_t depth);

/* False, with a fault on the stream, once a table has outgrown its limit. */
MUST_CHECK bool capture_within_limits(struct capture *capture, struct stream *stream);

/* Marks the capture as unfinished by its writer. */
void capture_killed(struct capture *capture, const char *detail);

/* If the stream or what it reads from has a fault, marks the capture as damaged at `offset`, in
 * words that give the cause and the place, and returns true. */
bool capture_damaged(struct capture *capture, const struct stream *stream, uint64_t offset);

/* Makes an error of a fault on the stream that leaves nothing to report. Always false. */
bool capture_unreadable(const struct stream *stream, const char *part, struct error *err);
