/* What reports need to know about a frame beyond its name: whose it is, and what part it plays. */
#pragma once

#include "analysis/select/paths.h"
#include "analysis/select/pattern.h"

/* Frames with a role are machinery, and are hidden unless all frames are asked for. */
enum role { ROLE_NONE, ROLE_INTERPRETER, ROLE_PROFILER, ROLE_IMPORT, ROLE_RUNNER };

struct frame_class {
    uint32_t short_file; /* a name: relative to its project, package folder or library */
    uint32_t package;    /* a name: the top-level module, or the binary */
    uint8_t origin, role;
    bool known;
};

/* Works each frame out when it is first asked about. Adds names to the profile's catalog. */
struct classifier {
    struct profile *profile;
    struct paths paths;
    struct pattern *hide; /* borrowed, and already scanned; or NULL */
    bool has_python; /* without Python frames, the interpreter's own are all that there is to see */
    bool has_only_python, hides_scaffolding; /* as every capture says */
    ARRAY(struct frame_class) by_frame;
    bool *arenas; /* by site; see arenas.h */
};

/* The items of `mine` are borrowed. */
void classifier_init(struct classifier *classifier, struct profile *profile,
                     const text_array *mine);
void classifier_free(struct classifier *classifier);

struct frame_class classify_anew(struct classifier *classifier, uint32_t frame);

static inline struct frame_class classify(struct classifier *classifier, uint32_t frame) {
    bool known = frame < classifier->by_frame.count && classifier->by_frame.items[frame].known;
    return known ? classifier->by_frame.items[frame] : classify_anew(classifier, frame);
}

/* Whether the user asked not to see it. */
static inline bool classifier_hides(struct classifier *classifier, uint32_t frame) {
    return classifier->hide && classifier->hide->given &&
           pattern_matches(classifier->hide, &classifier->profile->catalog, frame);
}

/* For a frame that a report derives from another. */
void classifier_assign(struct classifier *classifier, uint32_t frame, struct frame_class found);

/* A frame that stands for something other than code, such as a thread. */
uint32_t classifier_placeholder(struct classifier *classifier, const char *name);

/* The placeholder that an empty stack is shown as. */
uint32_t classifier_no_stack(struct classifier *classifier);

/* "service.py:40"; the binary's name if the file is unknown; a step's path before it; or "". */
MUST_CHECK char *classifier_place(struct classifier *classifier, uint32_t frame);
