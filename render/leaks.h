/* The output of `leaks`: text/leaks.c and json/leaks.c. */
#pragma once

#include "analysis/leaks/gates.h"
#include "analysis/leaks/report.h"
#include "render/source.h"

#include <stdio.h>

struct leaks_options {
    const struct gates *gates;
    struct sources *sources;
    bool all, stacks;
};

void leaks_print_text(const struct leak_report *report, const struct leaks_options *options,
                      FILE *out);
void leaks_print_json(const struct leak_report *report, const struct leaks_options *options,
                      FILE *out);
