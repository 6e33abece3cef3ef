/* What reports need to know about a frame beyond its name: whose it is, and what part it plays. */
#pragma once

#include "analysis/select/paths.h"

/* Frames with a role are machinery, and are hidden unless all frames are asked for. */
enum role { ROLE_NONE, ROLE_INTERPRETER, ROLE_PROFILER, ROLE_IMPORT, ROLE_RUNNER };

struct frame_traits {
    uint32_t short_file; /* a name: relative to its project, package folder or library */
    uint32_t package;    /* a name: the top-level module, or the binary */
    uint8_t origin, role;
    bool known;
};

/* Works each frame out when it is first asked about. Adds names to the profile's catalog. */
struct traits {
    struct profile *profile;
    struct paths paths;
    bool has_python; /* without Python frames, the interpreter's own are all that there is to see */
    bool has_only_python, hides_scaffolding; /* as every capture says */
    ARRAY(struct frame_traits) by_frame;
};

/* The items of `mine` are borrowed. */
void traits_init(struct traits *traits, struct profile *profile, const text_array *mine);
void traits_free(struct traits *traits);

struct frame_traits traits_work_out(struct traits *traits, uint32_t frame);

static inline struct frame_traits traits_of(struct traits *traits, uint32_t frame) {
    bool known = frame < traits->by_frame.count && traits->by_frame.items[frame].known;
    return known ? traits->by_frame.items[frame] : traits_work_out(traits, frame);
}

/* For a frame that a report derives from another. */
void traits_assign(struct traits *traits, uint32_t frame, struct frame_traits found);

/* A frame that stands for something other than code, such as a thread. */
uint32_t traits_placeholder(struct traits *traits, const char *name);

/* The placeholder that an empty stack is shown as. */
uint32_t traits_no_stack(struct traits *traits);

/* "service.py:40"; the binary's name if the file is unknown; or "". */
MUST_CHECK char *traits_place(struct traits *traits, uint32_t frame);
