#include "reader/catalog.h"

const char *const frame_kind_names[FRAME_KINDS] = {
    [FRAME_OTHER] = "other", [FRAME_PYTHON] = "python", [FRAME_NATIVE] = "native"};

void catalog_init(struct catalog *catalog) {
    *catalog = (struct catalog){0};
    names_init(&catalog->names);
    /* No real frame or stack equals the two roots, so neither is ever interned by accident. */
    array_push(&catalog->frames, (struct frame){.line = -1});
    stacks_init(&catalog->stacks);
}

void catalog_free(struct catalog *catalog) {
    names_free(&catalog->names);
    table_free(&catalog->frames);
    stacks_free(&catalog->stacks);
}

uint32_t catalog_frame(struct catalog *catalog, struct frame frame) {
    frame.line = MAX(frame.line, 0);
    return table_intern(&catalog->frames, &frame);
}
