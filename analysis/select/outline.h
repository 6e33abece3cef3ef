/* The stacks as a report shows them: machinery hidden, frames grouped, threads apart or together.
 * Hiding a frame gives its bytes to its caller, so totals never change. */
#pragma once

#include "analysis/select/classifier.h"
#include "analysis/select/pattern.h"
#include "model/amount.h"

enum grouping { GROUP_LINE, GROUP_FUNCTION, GROUP_FILE, GROUP_PACKAGE, GROUPINGS };
extern const char *const grouping_names[GROUPINGS + 1]; /* ends with NULL */

struct outline_options {
    enum grouping grouping;
    bool all_frames, split_threads;
    bool keep_empty;  /* otherwise an empty stack gets a frame that says so */
    bool pool_arenas; /* pymalloc's are one stack, and not under whoever needed them */
    struct pattern *hide;
};

struct rooted_stack {
    uint32_t root, stack;
};

/* Its stacks are built as they are asked for. Their frames are in the profile's catalog. */
struct outline {
    struct classifier *classifier;
    struct outline_options options;
    stack_table stacks;
    uint32_t empty_frame, arenas_frame;
    uint32_t *by_stack; /* what each of the profile's stacks shows as when it is a caller, plus 1 */
    id_array by_frame;  /* each frame's stand-in plus 1; FRAME_NONE stands in for a hidden one */
    id_array thread_roots;
    TABLE(struct rooted_stack) rooted;
    id_array rooted_ids, pending;
};

void outline_init(struct outline *outline, struct classifier *classifier,
                  const struct outline_options *options);
void outline_free(struct outline *outline);

/* The stack in the outline that a site shows as. */
uint32_t outline_site(struct outline *outline, uint32_t site);

/* The frame that stands for `frame` under a grouping. */
uint32_t outline_group(struct classifier *classifier, uint32_t frame, enum grouping grouping);

/* Sums amounts by site into amounts by the outline's stacks, of which there may then be more. */
MUST_CHECK struct amount *outline_amounts(struct outline *outline, const struct amount *by_site);
