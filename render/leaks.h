/* The output of `leaks`: leaks.c in text/, json/ and markdown/, and what they share. */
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
void leaks_print_markdown(const struct leak_report *report, const struct leaks_options *options,
                          FILE *out);

/* The two halves of the verdict: "2 leaks: " or "", and what grows and what was left. */
MUST_CHECK char *leaks_wording_count(const struct leak_report *report);
MUST_CHECK char *leaks_wording_growth(const struct leak_report *report);

/* A title for the leak lines that do not grow; and why one does not, or how it differs from the
 * baseline's. */
const char *leaks_wording_others(const struct leak_report *report);
MUST_CHECK char *leaks_wording_remark(const struct leak_report *report,
                                      const struct leak_line *line);

/* How to see into pymalloc's arenas, unless there is no need or a finding says it; or NULL. */
MUST_CHECK char *leaks_wording_arenas(const struct leak_report *report);

/* Each gives ranks, which the caller frees. Of the leak lines that do not grow: those that left
 * most, and those that held most. Of those with surviving objects: all, by their number. */
id_array leaks_choose_others(const struct leak_report *report, bool all);
id_array leaks_order_objects(const struct leak_report *report);
