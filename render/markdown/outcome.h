/* What became of a baseline's findings, below the headline. */
#pragma once

#include "analysis/leaks/outcome.h"
#include "render/markdown/document.h"

/* Lists `most` causes, and names the setting that shows more. */
void markdown_outcome(struct markdown *document, const struct outcome *outcome, size_t most,
                      enum setting more);

/* Three cells: the change, before and after. */
void markdown_change(struct markdown *document, const char *unit, int64_t before, int64_t after);
