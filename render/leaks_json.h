/* `leaks --json`. */
#pragma once

#include "aggregate/select/analysis.h"

#include <stdio.h>

void leaks_json_print(struct analysis *analysis, FILE *out);
