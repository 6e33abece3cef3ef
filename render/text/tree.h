/* `tree`: the biggest stacks as a call tree. */
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

struct tree_options {
    enum grouping grouping;
    size_t most_stacks;
    bool inverted, json;
};

void tree_print(struct analysis *analysis, const struct tree_options *options, FILE *out);
