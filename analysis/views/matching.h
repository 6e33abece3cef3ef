/* Finds a baseline's functions and lines in another run. A fix moves lines, and the two runs may
 * come from other checkouts or virtual environments, so functions match by name and by the end of
 * their file's path: as few components as tell the files of each run apart. renames.h follows those
 * that this leaves over. */
#pragma once

#include "analysis/views/likeness.h"

enum side { BEFORE, AFTER, SIDES };

/* A function that has another name or file now. Both frames are in the later run's catalog. */
struct rename {
    uint32_t frame, was;
};

typedef ARRAY(struct rename) rename_array;

struct matched_run {
    struct classifier *classifier;
    id_array functions; /* by frame: its matching_function(), or FRAME_NONE if it is in no stack */
    code_array codes;   /* empty until matching_codes() */
};

struct matching {
    struct matched_run runs[SIDES];
    GHashTable *components; /* by file name: how many are needed */
    GHashTable *frames;     /* by key: the function's frame in the later run */
    id_array by_function;   /* for the baseline's functions: that frame, once it is known */
    rename_array renames;
};

void matching_init(struct matching *matching, struct classifier *before, struct classifier *after);
void matching_free(struct matching *matching);

/* What a frame is compared as: its function. Code that is known only by an address is pooled for
 * each binary, as `[libz.so.1]`, because each run loads a binary somewhere else. */
uint32_t matching_function(struct classifier *classifier, uint32_t frame);

/* The later run's matching_function() for a frame of the baseline. One that has gone is added to
 * the later run's catalog. */
uint32_t matching_frame(struct matching *matching, uint32_t frame);

/* A frame of the baseline just as it was there, added to the later run's catalog. */
uint32_t matching_adopt(struct matching *matching, uint32_t frame);

/* The part of a frame's path that is compared. */
const char *matching_path(const struct matching *matching, enum side side, uint32_t frame);

/* That run's likeness_survey(). */
code_array *matching_codes(struct matching *matching, enum side side);

/* The line of the later run that a line of the baseline has become; FRAME_NONE if there is none. */
uint32_t matching_line(struct matching *matching, uint32_t frame);

/* What a function was before it was renamed; FRAME_NONE if it was not. */
uint32_t matching_former(const rename_array *renames, uint32_t function);
