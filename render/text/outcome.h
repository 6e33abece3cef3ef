/* The first lines of `diff` and of `leaks --baseline`: what became of each finding. */
#pragma once

#include "analysis/leaks/outcome.h"
#include "render/text/printer.h"

/* Lists at most `most` causes, and ends with a blank line. `classifier` is the later run's. */
void outcome_print(struct printer *printer, const struct outcome *outcome,
                   struct classifier *classifier, size_t most);
