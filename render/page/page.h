/* The HTML report: one file that needs nothing else. */
#pragma once

#include "aggregate/select/analysis.h"

#include <stdio.h>

void page_write(struct analysis *analysis, FILE *out);
