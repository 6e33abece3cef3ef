/* Names, frames and stacks: what every format is decoded into, and every report is made from. */
#pragma once

#include "base/names.h"
#include "model/stacks.h"

/* A reference is no code, but a step of a path: see census.h. */
enum frame_kind { FRAME_OTHER, FRAME_PYTHON, FRAME_NATIVE, FRAME_REFERENCE, FRAME_KINDS };
extern const char *const frame_kind_names[FRAME_KINDS];

enum frame_flag {
    FRAME_INLINED = 1,     /* its code was inlined into its caller's */
    FRAME_CONTINUED = 2,   /* interpreted in its caller's evaluation loop; gone once merged */
    FRAME_PLACEHOLDER = 4, /* made by a report, to stand for something that is not code */
};

struct frame {
    uint32_t function, file, module; /* names; the module is the binary that holds the code */
    int32_t line;                    /* 0 if unknown */
    uint16_t kind, flags;
};

/* Stands for the callers that a profiler pooled, as each held too little. */
#define FUNCTION_BELOW_THRESHOLD "(below the threshold)"

enum { FRAME_NONE = 0 }; /* the frame of the empty stack */

struct catalog {
    struct names names;
    TABLE(struct frame) frames;
    stack_table stacks;
};

void catalog_init(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

uint32_t catalog_frame(struct catalog *catalog, struct frame frame);

/* What a source file or a binary says about the code in it, for formats that do not state that. */
enum frame_kind frame_kind_of_path(const char *path);

static inline const char *catalog_function(const struct catalog *catalog, uint32_t frame) {
    return names_text(&catalog->names, catalog->frames.items[frame].function);
}

static inline const char *catalog_file(const struct catalog *catalog, uint32_t frame) {
    return names_text(&catalog->names, catalog->frames.items[frame].file);
}

static inline const char *catalog_module(const struct catalog *catalog, uint32_t frame) {
    return names_text(&catalog->names, catalog->frames.items[frame].module);
}
