/* Gives every place in the code its frames, and says which binaries could not be trusted. */
#pragma once

#include "reader/capture.h"
#include "reader/symbols/debug_faults.h"
#include "reader/symbols/options.h"
#include "reader/symbols/spaces.h"

struct naming_context {
    const struct symbol_options *options;
    const char *capture_folder;
    int64_t ended_ns; /* when the capture ended; 0 if that is unknown */
};

/* A place's frames, outermost first: more than one if calls were inlined there. */
struct frame_run {
    uint32_t first, count;
};

struct naming {
    struct frame_run *runs; /* by place */
    id_array frames;        /* in the capture's catalog */
};

/* Adds frames, facts and warnings to the capture. */
void naming_run(struct naming *naming, struct capture *capture, const struct spaces *spaces,
                const struct place *places, size_t count, const struct naming_context *context);
void naming_free(struct naming *naming);

/* Whether an image that gave no names when these facts were made, or debug information that could
 * not be used, has since appeared or changed. */
bool naming_could_improve(const fact_list *facts, const struct symbol_options *options,
                          const char *capture_folder);
