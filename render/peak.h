/* The output of `peak`: peak.c in text/, json/ and markdown/, and the words that they share. */
#pragma once

#include "analysis/leaks/gates.h"
#include "analysis/peak/report.h"
#include "render/source.h"

#include <stdio.h>

/* A line with under 1/N of the peak is not what made it, and gets only its name. */
enum { PEAK_DETAILED_SHARE = 100 };

#define PEAK_CHANGED_FILE "(this file has changed since the capture)"

struct peak_options {
    const struct gates *gates;
    struct sources *sources;
    size_t most_rows; /* of the lines, and of the rows */
};

void peak_print_text(const struct peak_report *report, const struct peak_options *options,
                     FILE *out);
void peak_print_json(const struct peak_report *report, const struct peak_options *options,
                     FILE *out);
void peak_print_markdown(const struct peak_report *report, const struct peak_options *options,
                         FILE *out);

/* "Peak 80.4 MB at 1.3 s." */
MUST_CHECK char *peak_wording_height(const struct peak_report *report);

/* Why it may not be the program's peak; or NULL. */
MUST_CHECK char *peak_wording_doubt(const struct peak_report *report);

/* "  (or up to 9.0 MB)"; "" if the row's peak is near enough to exact. */
MUST_CHECK char *peak_wording_bound(const struct peak_row *row);

/* How to see into the line, if it stands for pymalloc's arenas; or NULL. */
MUST_CHECK char *peak_wording_advice(const struct peak_report *report,
                                     const struct peak_line *line);

/* "called from main (app.py:9); allocates in json (loads)"; or "". */
MUST_CHECK char *peak_wording_surroundings(const struct peak_report *report,
                                           const struct peak_line *line);

/* How the RSS stands to the heap and why, in a few sentences. */
MUST_CHECK char *peak_wording_rss(const struct peak_report *report);

/* As in JSON. */
const char *peak_cause_name(enum rss_cause cause);
