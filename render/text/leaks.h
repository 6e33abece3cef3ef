/* `leaks`, as text and as JSON. */
#pragma once

#include "analysis/leaks/gates.h"
#include "analysis/leaks/progression.h"
#include "render/source.h"

#include <stdio.h>

struct leaks_report {
    struct analysis *analysis;
    const struct suspects *suspects;
    const struct suppressions *suppressions;
    const struct profile *baseline;        /* or NULL */
    const struct progression *progression; /* NULL without a baseline */
    const struct gates *gates;
    struct sources *sources;
    bool all, stacks;
};

void leaks_print_text(const struct leaks_report *report, FILE *out);
void leaks_print_json(const struct leaks_report *report, FILE *out);
