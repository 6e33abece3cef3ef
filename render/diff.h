/* `diff`: what grew, shrank, came and went. */
#pragma once

#include "analysis/leaks/gates.h"
#include "analysis/leaks/outcome.h"
#include "analysis/views/comparison.h"
#include "base/quantity.h"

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
void diff_print_markdown(const struct diff_report *report, FILE *out);

/* The rows that changed, the most first; the caller frees the array. Own values say where the bytes
 * are allocated. With `mine`, the totals of the user's functions say on whose behalf, since the
 * allocating frame is often a library's. */
id_array diff_order_functions(const struct diff_report *report, bool mine);

/* The total's change as " (+12%)"; "" if there was nothing before. */
struct quantity diff_wording_share(const struct diff_report *report);

/* "dumps < handle < main", of a stack of the comparison's outline. */
MUST_CHECK char *diff_wording_stack(const struct diff_report *report, uint32_t stack);

/* What the totals leave out; or NULL. */
MUST_CHECK char *diff_wording_suppressed(const struct diff_report *report);
