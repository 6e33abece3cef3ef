/* The capture format of `tracekit record`, shared by its writers and its reader.
 * docs/capture-format.md is the specification. No number here may change within a version. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define TRACE_MAGIC "\x89TKCAP\r\n"

enum {
    TRACE_VERSION = 2, /* what is written; every version from 1 on is read */
    TRACE_MAGIC_BYTES = 8,
    TRACE_MOST_NUMBERS = 5,
    TRACE_MOST_TEXTS = 2,
    TRACE_MOST_LABELS = 15, /* of a thread's own, and of those that all threads share */
    TRACE_VARINT_BYTES = 10,
    /* The most that a record takes besides its texts' own bytes. */
    TRACE_RECORD_BYTES = 1 + TRACE_VARINT_BYTES * (1 + TRACE_MOST_NUMBERS + TRACE_MOST_TEXTS),
};

enum trace_tag {
    TRACE_ALLOCATE = 1,
    TRACE_FREE,
    TRACE_MAP,
    TRACE_UNMAP,
    TRACE_THREAD,
    TRACE_SAMPLE,
    TRACE_NATIVE_NODE,
    TRACE_CODE_NODE,
    TRACE_CUT_NODE,
    TRACE_SEGMENT,
    TRACE_SNAPSHOT,
    TRACE_BLOCK,
    TRACE_BLOCK_END,
    TRACE_NEAR_NODE,
    TRACE_NEWEST_BLOCK,
    /* From here on a record states its length, so a reader can pass over what it does not know. */
    TRACE_FIRST_SIZED = 64,
    TRACE_RUN = TRACE_FIRST_SIZED,
    TRACE_PROGRAM,
    TRACE_IMAGE,
    TRACE_CODE,
    TRACE_THREAD_NAME,
    TRACE_END,
    TRACE_GAP,
    TRACE_PYTHON,
    TRACE_PYTHON_CODE,
    TRACE_CENSUS,
    TRACE_REFERENCE,
    TRACE_HELD,
    TRACE_WALL_SAMPLE,
    TRACE_HEAP_SAMPLING,
    TRACE_LABEL,
    TRACE_TAGS
};

enum trace_content {
    TRACE_HAS_HEAP = 1,
    TRACE_HAS_CPU = 2,
    TRACE_HAS_WALL = 4,
    TRACE_STARTS_LATE = 16
};

/* The range of the mean bytes between picks. */
#define TRACE_LEAST_SAMPLE_BYTES 64
#define TRACE_MOST_SAMPLE_BYTES (1 << 30)

enum trace_function {
    TRACE_MALLOC,
    TRACE_CALLOC,
    TRACE_REALLOC,
    TRACE_POSIX_MEMALIGN,
    TRACE_ALIGNED_ALLOC,
    TRACE_MEMALIGN,
    TRACE_VALLOC,
    TRACE_PVALLOC,
    TRACE_PYTHON_MALLOC,
    TRACE_PYTHON_CALLOC,
    TRACE_PYTHON_REALLOC,
    TRACE_FUNCTIONS
};

enum trace_python_flag { TRACE_PYTHON_ALLOCATORS = 1, TRACE_PYTHON_ALL_NATIVE = 2 };

enum trace_census_flag {
    TRACE_CENSUS_LAST = 1,
    TRACE_CENSUS_TELLS_LOST = 2,
    TRACE_CENSUS_PYTHON = 4
};

/* A step has those of the steps before it too. */
enum trace_reference_flag {
    TRACE_REFERENCE_LOST = 1,      /* nothing points to it */
    TRACE_REFERENCE_CYCLES = 2,    /* Python objects that only keep each other */
    TRACE_REFERENCE_REMAINDER = 4, /* it stands for small paths */
};

enum trace_map_flag {
    TRACE_MAP_FILE = 1,
    TRACE_MAP_NO_ACCESS = 2,
    TRACE_MAP_MOVED = 4,
    TRACE_MAP_PROTECTED = 8
};

enum trace_ending {
    TRACE_EXITED,       /* with the value as its status */
    TRACE_EXITED_CHILD, /* with a status that only its parent saw */
    TRACE_SIGNALLED,    /* by the signal of that number */
    TRACE_VANISHED,     /* it did not exit, and the cause was not seen */
    TRACE_STOPPED,      /* the recording ended before the process did; the text says why */
    TRACE_WINDOW_ENDED, /* it ended as it was asked to, and the process went on */
};

/* What the recorder missed. */
enum trace_gap {
    /* Of the capture's own process. */
    TRACE_GAP_EVENTS,    /* allocations, frees or mappings */
    TRACE_GAP_SAMPLES,   /* the samples of so many threads */
    TRACE_GAP_EXEC,      /* a program that it became */
    TRACE_GAP_ALLOCATOR, /* an allocator inside the executable */
    /* Of its descendants, each counted once. */
    TRACE_GAP_NOT_JOINED, /* were to be followed, and have no capture */
    TRACE_GAP_WORKERS,    /* were not followed, and went on with the program's own code */
    TRACE_GAP_DAEMONS,    /* were not followed, and outlived the program */
    TRACE_GAP_COMMANDS,   /* were not followed, and did neither */
    /* Of its own process again. */
    TRACE_GAP_NAMESPACE,    /* the heap of libraries opened with dlmopen() */
    TRACE_GAP_DIRECT_CALLS, /* calls that are bound straight to the C library, if there are any */
    /* Of its descendants again. */
    TRACE_GAP_BUSY_COMMANDS, /* those of the commands that did work */
    TRACE_GAP_FOLLOWED,      /* have captures of their own */
    /* Of its own process. */
    TRACE_GAP_PYTHON,         /* the frames and objects of an interpreter that it cannot read */
    TRACE_GAP_CENSUS_SKIPPED, /* for lack of memory */
    TRACE_GAP_CENSUS_FAILED,
    TRACE_GAP_ALLOCATOR_LIBRARY, /* one whose own functions could not be bound anew */
    TRACE_GAP_WAITS,             /* wall time, from some moment on */
    TRACE_GAP_LABELS,            /* that a thread had no room for */
    TRACE_GAP_UNSEEN_FREES,      /* blocks whose addresses were given out again with no free */
    TRACE_GAPS
};

enum trace_gap_effect {
    TRACE_LOSES_EVENTS,
    TRACE_LEAVES_DOUBT,
    TRACE_ONLY_TELLS,
    TRACE_ONLY_COUNTS
};

static const enum trace_gap_effect trace_gap_effects[TRACE_GAPS] = {
    [TRACE_GAP_NOT_JOINED] = TRACE_LEAVES_DOUBT,   [TRACE_GAP_WORKERS] = TRACE_LEAVES_DOUBT,
    [TRACE_GAP_DAEMONS] = TRACE_LEAVES_DOUBT,      [TRACE_GAP_COMMANDS] = TRACE_ONLY_TELLS,
    [TRACE_GAP_DIRECT_CALLS] = TRACE_ONLY_TELLS,   [TRACE_GAP_BUSY_COMMANDS] = TRACE_ONLY_COUNTS,
    [TRACE_GAP_FOLLOWED] = TRACE_ONLY_COUNTS,      [TRACE_GAP_PYTHON] = TRACE_ONLY_TELLS,
    [TRACE_GAP_CENSUS_SKIPPED] = TRACE_ONLY_TELLS, [TRACE_GAP_CENSUS_FAILED] = TRACE_ONLY_TELLS,
    [TRACE_GAP_LABELS] = TRACE_LEAVES_DOUBT,       [TRACE_GAP_UNSEEN_FREES] = TRACE_ONLY_TELLS,
};

/* The path of the image that the kernel supplies. */
#define TRACE_VDSO "[vdso]"

/* A record is its tag, so many numbers, and then so many texts. */
static const struct trace_layout {
    uint8_t numbers, texts;
    const char *name, *fields[TRACE_MOST_NUMBERS];
} trace_layouts[TRACE_TAGS] = {
    [TRACE_ALLOCATE] = {4, 0, "ALLOCATE", {"address", "size", "node", "function"}},
    [TRACE_FREE] = {1, 0, "FREE", {"address"}},
    [TRACE_MAP] = {4, 0, "MAP", {"address", "size", "node", "flags"}},
    [TRACE_UNMAP] = {2, 0, "UNMAP", {"address", "size"}},
    [TRACE_THREAD] = {1, 0, "THREAD", {"id"}},
    [TRACE_SAMPLE] = {3, 0, "SAMPLE", {"node", "count", "cpu_ns"}},
    [TRACE_NATIVE_NODE] = {3, 0, "NATIVE_NODE", {"parent", "image", "offset"}},
    [TRACE_CODE_NODE] = {5, 0, "CODE_NODE", {"parent", "image", "offset", "code", "line"}},
    [TRACE_CUT_NODE] = {1, 0, "CUT_NODE", {"parent"}},
    [TRACE_SEGMENT] = {2, 0, "SEGMENT", {"offset", "size"}},
    [TRACE_SNAPSHOT] = {2, 0, "SNAPSHOT", {"time_ns", "rss"}},
    [TRACE_BLOCK] = {3, 0, "BLOCK", {"size", "node", "function"}},
    [TRACE_BLOCK_END] = {1, 0, "BLOCK_END", {"which"}},
    [TRACE_NEAR_NODE] = {3, 0, "NEAR_NODE", {"distance", "image", "offset"}},
    [TRACE_NEWEST_BLOCK] = {2, 0, "NEWEST_BLOCK", {"size", "function"}},
    [TRACE_RUN] = {5, 0, "RUN", {"content", "pid", "parent_pid", "start_ns", "period_ns"}},
    [TRACE_PROGRAM] = {0, 1, "PROGRAM", {"arguments"}},
    [TRACE_IMAGE] = {1, 2, "IMAGE", {"bias", "path", "build_id"}},
    [TRACE_CODE] = {1, 2, "CODE", {"line", "name", "file"}},
    [TRACE_THREAD_NAME] = {1, 1, "THREAD_NAME", {"id", "name"}},
    [TRACE_END] = {3, 1, "END", {"time_ns", "how", "value", "reason"}},
    [TRACE_GAP] = {2, 1, "GAP", {"kind", "count", "text"}},
    [TRACE_LABEL] = {1, 2, "LABEL", {"thread", "key", "value"}},
    [TRACE_PYTHON] = {2, 1, "PYTHON", {"version", "flags", "allocator"}},
    [TRACE_PYTHON_CODE] = {1, 2, "PYTHON_CODE", {"line", "name", "file"}},
    [TRACE_CENSUS] = {4, 0, "CENSUS", {"time_ns", "flags", "pause_ns", "rows"}},
    [TRACE_REFERENCE] = {2, 1, "REFERENCE", {"parent", "flags", "name"}},
    [TRACE_HELD] = {4, 1, "HELD", {"reference", "node", "size", "count", "type"}},
    [TRACE_WALL_SAMPLE] = {2, 0, "WALL_SAMPLE", {"node", "wall_ns"}},
    [TRACE_HEAP_SAMPLING] = {1, 0, "HEAP_SAMPLING", {"period"}},
};

struct trace_text {
    const char *bytes;
    size_t size;
};

struct trace_record {
    enum trace_tag tag;
    uint64_t numbers[TRACE_MOST_NUMBERS];
    struct trace_text texts[TRACE_MOST_TEXTS];
};

static inline uint8_t *trace_put_number(uint8_t *at, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

/* A step is a difference in zigzag form. */
static inline uint64_t trace_step(uint64_t from, uint64_t to) {
    uint64_t difference = to - from;
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t trace_after_step(uint64_t from, uint64_t step) {
    return from + (step >> 1 ^ -(step & 1));
}

/* Blocks are numbered from 1 as they are allocated. One that ends is named by its distance from the
 * newest, or from the last to end, whichever is less: a loop then writes the same bytes each time,
 * wherever its blocks lie. */
struct trace_numbering {
    uint64_t newest, last_ended;
    uint64_t
        nodes; /* of this program. A new stack is written from the newest, for the same reason */
};

static inline bool trace_is_node(unsigned tag) {
    return tag == TRACE_NATIVE_NODE || tag == TRACE_CODE_NODE || tag == TRACE_CUT_NODE;
}

static inline uint64_t trace_name_end(struct trace_numbering *numbering, uint64_t block) {
    uint64_t age = numbering->newest - block, step = trace_step(numbering->last_ended, block);
    numbering->last_ended = block;
    return age <= step ? age << 1 : step << 1 | 1;
}

static inline uint64_t trace_find_end(struct trace_numbering *numbering, uint64_t which) {
    numbering->last_ended = which & 1 ? trace_after_step(numbering->last_ended, which >> 1)
                                      : numbering->newest - (which >> 1);
    return numbering->last_ended;
}

/* Needs room for TRACE_RECORD_BYTES and the texts. Gives the end of what it wrote. */
static inline uint8_t *trace_put_record(uint8_t *at, const struct trace_record *record) {
    const struct trace_layout *layout = &trace_layouts[record->tag];
    bool sized = record->tag >= TRACE_FIRST_SIZED;
    *at++ = (uint8_t)record->tag;
    uint8_t *body = sized ? at + TRACE_VARINT_BYTES : at, *end = body;
    for (size_t i = 0; i < layout->numbers; i++)
        end = trace_put_number(end, record->numbers[i]);
    if (!sized)
        return end;
    for (size_t i = 0; i < layout->texts; i++) {
        end = trace_put_number(end, record->texts[i].size);
        if (record->texts[i].size)
            memcpy(end, record->texts[i].bytes, record->texts[i].size);
        end += record->texts[i].size;
    }
    size_t size = (size_t)(end - body);
    return (uint8_t *)memmove(trace_put_number(at, size), body, size) + size;
}
