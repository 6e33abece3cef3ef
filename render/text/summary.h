/* `summary`: own and total values by function. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/views/functions.h"

#include <stdio.h>

struct summary_options {
    enum grouping grouping;
    enum function_order order;
    size_t most_rows;
    bool json;
};

void summary_print(struct analysis *analysis, const struct summary_options *options, FILE *out);
