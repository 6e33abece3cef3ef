/* One line of `perf script` text. Its -F option can take any field away, and names hold spaces,
 * so a line is understood from the fields that are unmistakable outwards. */
#pragma once

#include "base/compiler.h"

/* A part of the line. */
struct perf_word {
    const char *text;
    size_t size;
};

enum perf_line_type {
    PERF_UNKNOWN,
    PERF_SAMPLE,      /* without call graphs, it holds its one frame too */
    PERF_BARE_SAMPLE, /* too few fields to be sure of: it is a sample only if frames follow */
    PERF_FRAME,
    PERF_SOURCE,    /* the file and line of the frame before */
    PERF_SIDE_BAND, /* a record that is not a sample */
    PERF_DETAIL,    /* what -F adds after a sample's frames: instructions, registers, source code */
    PERF_BLANK,
    PERF_COMMENT,
};

struct perf_line {
    enum perf_line_type type;

    struct perf_word command, pid, event;
    uint64_t tid;
    bool has_tid;            /* even if that is the idle task's 0 */
    int64_t time_ns, period; /* negative if absent */

    bool has_frame, inlined;
    bool has_module; /* even if that is "[unknown]" */
    bool aligned;    /* the address fills the columns that perf gives it */
    bool has_text;   /* something other than a frame follows the event */
    uint64_t address;
    struct perf_word symbol, module;

    struct perf_word file;
    int32_t line;
};

struct perf_line perf_line_parse(const char *text);

/* For a bare sample in the midst of another's frames: makes it a frame, if it can be one that has
 * neither an indent nor a module. */
bool perf_line_to_frame(struct perf_line *line, const char *text);
