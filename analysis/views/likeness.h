/* Recognises a line or a function of one run in another by what it does. A capture has no source,
 * so that means what it calls, the size of its blocks, and its place among its neighbours. */
#pragma once

#include "analysis/select/outline.h"

/* Pairing takes quadratic time, and so many candidates are not told apart reliably anyway. */
enum { LIKENESS_MOST_CANDIDATES = 256 };

struct code {
    uint32_t frame; /* FRAME_NONE if it is in no stack */
    int32_t line;
    uint64_t callees;        /* a bit for the hash of each one's name */
    struct amount allocated; /* by itself, or by libraries on its behalf */
    uint32_t partner;        /* the other run's frame, once it is paired */
};

typedef ARRAY(struct code) code_array;

/* A run's code, by the frames that outline_group() gives for lines. The caller frees the array. */
code_array likeness_survey(struct classifier *classifier);

/* Whether two mean block sizes are close enough to come from the same code. */
bool likeness_of_blocks(struct amount a, struct amount b);

/* Gives partners, the most alike first, until a side has none left. With `needs_like_blocks`, code
 * with unlike blocks stays unpaired. Does nothing if a side has too many candidates. */
void likeness_pair(code_array *before, code_array *after, bool needs_like_blocks);
