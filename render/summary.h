/* `summary`: own and total values by function. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/views/functions.h"

#include <stdio.h>

struct summary {
    struct analysis *analysis;
    const char *subject; /* of a row: "function", "path" */
    function_rows rows;
    size_t shown;
    struct amount total;
    int64_t *in_jit; /* by frame: how much of its total was JIT code; NULL where that is unknown */
};

typedef void summary_printer(const struct summary *summary, FILE *out);
summary_printer summary_print_text, summary_print_json, summary_print_markdown;

struct summary_options {
    enum grouping grouping;
    enum function_order order;
    size_t most_rows;
    summary_printer *print;
};

void summary_print(struct analysis *analysis, const struct summary_options *options, FILE *out);
