/* Reads the user's suppressions files. */
#pragma once

#include "analysis/leaks/suppressions.h"

/* Adds the files' rules, and warns of lines that are not rules. The caller frees the rules, after a
 * failure too. */
MUST_CHECK bool suppressions_read(struct suppressions *suppressions, const text_array *paths,
                                  struct error *err);
