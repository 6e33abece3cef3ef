/* A census says what held each live block at one instant: the shortest path from a root.
 *
 * A path is a stack of FRAME_REFERENCE frames, with the root outermost. Each path has a site of its
 * own, whose only metric is `held`. A step's function is one of:
 *
 *     a root        service, g_sessions, handle(), (lost), (unreachable cycles)
 *     an attribute  .name
 *     items         [*], {*}
 *     a pointer     *
 *     a remainder   (smaller)
 *
 * Its module is the text of the path before it, so the `[*]` of two lists are two frames, and one
 * path ends with the same frame in every process. */
#pragma once

#include "model/amount.h"
#include "model/catalog.h"

/* Stores keep the values of both kinds of flag. */
enum census_flag {
    CENSUS_AT_EXIT = 1,
    CENSUS_TELLS_LOST = 2, /* without it, no block is known to be lost */
    CENSUS_HAS_PYTHON = 4, /* it followed Python's objects */
};

enum path_flag {
    PATH_LOST = 1,      /* no root reaches it */
    PATH_CYCLES = 2,    /* Python objects that only keep each other */
    PATH_REMAINDER = 4, /* small paths taken together */
};

/* The types of what an object owns outside its own block. */
#define TYPE_STORAGE "(storage)"
#define TYPE_BUFFER "(buffer)"

#define CENSUS_ARROW " → " /* before a step that is no attribute or item */

/* A process has them in order of time, as `process->censuses`. */
struct census {
    int64_t time_ns; /* since its process began */
    int64_t pause_ns;
    uint32_t flags;
    uint32_t program; /* how many times the process had called exec */
    struct amount held;
    int64_t lost_bytes; /* among those held */
};

typedef ARRAY(struct census) census_array;

/* The blocks of one stack and one type that a path holds. Within a process, equal stacks have equal
 * ids, so `stack` compares with the stacks of the heap's sites. */
struct census_row {
    uint32_t path, flags;
    uint32_t site;  /* the path's, among the profile's */
    uint32_t stack; /* that allocated them; STACK_EMPTY for small rows taken together */
    uint32_t type;  /* a name; 0 if unknown */
    struct amount amount;
};

typedef ARRAY(struct census_row) census_rows;

/* The frame of a step from the path that ends with the frame `from`; FRAME_NONE for a root. */
uint32_t census_step(struct catalog *catalog, uint32_t from, uint32_t name);

/* The whole path that ends with a frame: "service.AUDIT[*]", "g_sessions → * → *". */
MUST_CHECK char *census_step_text(const struct catalog *catalog, uint32_t frame);

static inline char *census_path_text(const struct catalog *catalog, uint32_t path) {
    return census_step_text(catalog, catalog->stacks.items[path].frame);
}

static inline bool census_is_step(const struct catalog *catalog, uint32_t frame) {
    return catalog->frames.items[frame].kind == FRAME_REFERENCE;
}

static inline bool census_is_path(const struct catalog *catalog, uint32_t stack) {
    return census_is_step(catalog, catalog->stacks.items[stack].frame);
}
