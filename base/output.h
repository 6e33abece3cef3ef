/* Where a report goes: standard output, a device or pipe, or a file that appears only whole. */
#pragma once

#include "base/scratch.h"

#include <stdio.h>

struct output {
    FILE *file;
    char *path;
    bool replace;
    struct scratch scratch; /* zeroed unless the output is a regular file */
};

/* stdout or stderr, if the path is "-" or leads to the file that one of them is; else NULL. */
FILE *output_open_stream(const char *path);

/* "-" is standard output. An existing file is an error unless `replace` is set. */
MUST_CHECK bool output_open(struct output *output, const char *path, bool replace,
                            struct error *err);

/* Checks that everything was written, and puts the file in place. */
MUST_CHECK bool output_commit(struct output *output, struct error *err);

/* Discards a file that was not committed. */
void output_close(struct output *output);

static inline bool output_is_file(const struct output *output) {
    return output->scratch.target != NULL;
}
