/* `stats`: totals, sizes, the top lines and modules, and the heap against the resident size. */
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

void stats_print_text(struct analysis *analysis, enum grouping grouping, size_t top, FILE *out);

/* With memray's keys, and more. */
void stats_print_json(struct analysis *analysis, enum grouping grouping, size_t top, FILE *out);
