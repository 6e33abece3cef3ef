/* A recorded process's censuses, from the collector's side: when to ask for one, and seeing each
 * through. A fork of the collector does that work, with the live blocks as they were, while the
 * collector goes on draining. */
#pragma once

#include "tracer/collector/live.h"
#include "tracer/collector/writer.h"
#include "tracer/transport/channel.h"

struct pending_census {
    pid_t pid;
    int fd; /* of a pipe that brings its records */
    int64_t began_ns;
    ARRAY(uint8_t) records;
};

/* Times are since the capture began. */
struct censuses {
    int64_t every_ns;     /* 0 for early, and then more and more rarely */
    int64_t sample_bytes; /* 0 unless the heap is sampled */
    int64_t due_ns, memory_checked_ns;
    ARRAY(struct pending_census) pending; /* oldest first */
    int64_t failed;
    bool has_asked;
};

/* At each snapshot. */
void censuses_plan(struct censuses *censuses, struct channel_ring *ring, pid_t pid, int64_t now_ns,
                   int64_t rss_bytes);

/* The process has made its copy, and `live` is what it had then. */
void censuses_begin(struct censuses *censuses, const struct live_blocks *live, int segment_id,
                    size_t block_room, int64_t now_ns);

/* Writes those that have finished. */
void censuses_collect(struct censuses *censuses, struct writer *writer, int64_t now_ns);

/* Gives up those that have not. */
void censuses_drop(struct censuses *censuses);
