/* The frames of one `perf script` sample, gathered leaf first. */
#pragma once

#include "reader/capture.h"
#include "reader/text/perf_line.h"

struct perf_frame {
    struct frame frame;
    uint64_t address;
};

struct perf_frames {
    ARRAY(struct perf_frame) chain;
    id_array demangled; /* by name; 0 until it is known */
};

void perf_frames_free(struct perf_frames *frames);

/* Adds the frame on a line, or several if it names inlined calls. Past the limit on a stack's
 * depth, it leaves a fault on the stream. */
void perf_frames_add(struct perf_frames *frames, const struct perf_line *line,
                     struct capture *capture, struct stream *stream);

uint32_t perf_frames_stack(struct perf_frames *frames, struct catalog *catalog);

/* 0 for a word that is absent. */
static inline uint32_t perf_name(struct capture *capture, struct perf_word word) {
    return word.size ? capture_name(capture, word.text, word.size) : 0;
}
