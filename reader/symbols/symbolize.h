/* Turns a capture's native stacks of addresses into stacks of frames. */
#pragma once

#include "reader/symbols/naming.h"

struct symbolized {
    stack_table stacks;  /* their frames are in the capture's catalog */
    uint32_t *by_native; /* for each of the capture's native stacks, its stack here */
};

void symbolize(struct symbolized *out, struct capture *capture,
               const struct naming_context *context);
void symbolized_free(struct symbolized *symbolized);
