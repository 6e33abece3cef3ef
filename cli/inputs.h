/* The captures that a command reads. */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct inputs {
    text_array paths;
    char *found; /* the path that was looked for, if none was named */
};

/* Takes the operands from `first` on. With none: ./out.bin, else the only capture in the folder. */
MUST_CHECK bool inputs_find(struct inputs *inputs, const text_array *operands, size_t first,
                            struct error *err);
void inputs_free(struct inputs *inputs);

/* Fails if `path` is one of the inputs, which no flag may overwrite. */
MUST_CHECK bool inputs_protect(const text_array *inputs, const char *path, struct error *err);

/* Where a report on the first input goes by default, as memray would name it: beside the capture
 * (here, if that folder is read-only), as tracekit-KIND-STEM.EXTENSION. */
MUST_CHECK char *inputs_report_path(const struct inputs *inputs, const char *kind,
                                    const char *extension, bool keeps_suffix);
