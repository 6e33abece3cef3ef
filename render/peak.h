/* The output of `peak`: text/peak.c and json/peak.c, and the words that they share. */
#pragma once

#include "analysis/leaks/gates.h"
#include "analysis/peak/report.h"
#include "render/source.h"

#include <stdio.h>

struct peak_options {
    const struct gates *gates;
    struct sources *sources;
    size_t most_rows; /* of the lines, and of the rows */
};

void peak_print_text(const struct peak_report *report, const struct peak_options *options,
                     FILE *out);
void peak_print_json(const struct peak_report *report, const struct peak_options *options,
                     FILE *out);

/* "Peak 80.4 MB at 1.3 s." */
MUST_CHECK char *peak_wording_height(const struct peak_report *report);

/* Why it may not be the program's peak, as a sentence; or NULL. */
MUST_CHECK char *peak_wording_doubt(const struct peak_report *report);

/* "called from main (app.py:9); allocates in json (loads)"; or "". */
MUST_CHECK char *peak_wording_surroundings(const struct peak_report *report,
                                           const struct peak_line *line);

/* How the RSS stands to the heap and why, in a few sentences. */
MUST_CHECK char *peak_wording_rss(const struct peak_report *report);

/* As in JSON. */
const char *peak_cause_name(enum rss_cause cause);
