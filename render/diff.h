/* `diff`: what grew, shrank, came and went. */
#pragma once

#include "analysis/leaks/gates.h"
#include "analysis/leaks/outcome.h"
#include "analysis/views/comparison.h"

#include <stdio.h>

struct diff_report {
    struct analysis *sides[SIDES];
    const struct comparison *comparison;
    const struct gates *gates;
    size_t most_rows;
    const struct outcome *outcome; /* NULL unless both runs have a timeline of the heap */
};

void diff_print_text(const struct diff_report *report, FILE *out);
void diff_print_json(const struct diff_report *report, FILE *out);
