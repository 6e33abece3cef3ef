/* The report of `holders`, as text and as JSON. */
#pragma once

#include "analysis/holders/holders.h"

#include <stdio.h>

struct holders_options {
    size_t most_paths;
    bool all; /* in text: small paths and Python's start-up state too */
};

void holders_print_text(struct holders *holders, const struct holders_options *options, FILE *out);
void holders_print_json(struct holders *holders, const struct holders_options *options, FILE *out);
