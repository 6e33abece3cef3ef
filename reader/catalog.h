/* Names, frames and stacks: what every format is decoded into, and every report is made from. */
#pragma once

#include "base/names.h"
#include "base/table.h"

enum frame_kind { FRAME_OTHER, FRAME_PYTHON, FRAME_NATIVE, FRAME_KINDS };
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

/* A stack is its innermost frame and the stack of that frame's caller, so stacks form a tree and
 * share their prefixes. A parent's id is always the smaller. */
struct stack {
    uint32_t parent, frame;
};

enum { STACK_EMPTY = 0, FRAME_NONE = 0 }; /* the root of the tree, and its frame */

typedef TABLE(struct stack) stack_table;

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

/* Makes an empty table hold STACK_EMPTY. */
void stacks_init(stack_table *stacks);

static inline uint32_t stacks_push(stack_table *stacks, uint32_t parent, uint32_t frame) {
    const struct stack stack = {parent, frame};
    return table_intern(stacks, &stack);
}

/* stacks_push(), for formats that spell out every stack from its root. Nodes that were added
 * together lie together, so the next one is worth a look before the hash table. */
static inline uint32_t stacks_follow(stack_table *stacks, uint32_t parent, uint32_t frame) {
    const struct stack *next = &stacks->items[parent] + 1;
    return parent + 1 < stacks->count && next->parent == parent && next->frame == frame
               ? parent + 1
               : stacks_push(stacks, parent, frame);
}

/* Replaces the content of *frames with those of `stack`, outermost first. */
void stacks_unwind(const stack_table *stacks, uint32_t stack, id_array *frames);

static inline const char *catalog_function(const struct catalog *catalog, uint32_t frame) {
    return names_text(&catalog->names, catalog->frames.items[frame].function);
}

static inline const char *catalog_file(const struct catalog *catalog, uint32_t frame) {
    return names_text(&catalog->names, catalog->frames.items[frame].file);
}

static inline const char *catalog_module(const struct catalog *catalog, uint32_t frame) {
    return names_text(&catalog->names, catalog->frames.items[frame].module);
}
