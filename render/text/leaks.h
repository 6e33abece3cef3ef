/* `leaks`, as text and as JSON. */
#pragma once

#include "analysis/leaks/baseline.h"
#include "analysis/leaks/gates.h"
#include "render/source.h"

#include <stdio.h>

struct leaks_report {
    struct analysis *analysis;
    const struct leak_lines *leak_lines;
    const struct suppressions *suppressions;
    const struct profile *baseline;       /* or NULL */
    const struct leak_baseline *compared; /* NULL without a baseline */
    const struct gates *gates;
    struct sources *sources;
    bool all, stacks;
};

void leaks_print_text(const struct leaks_report *report, FILE *out);
void leaks_print_json(const struct leaks_report *report, FILE *out);
