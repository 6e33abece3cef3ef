/* Text for people: fitted to the terminal, coloured only on one, and never with raw controls. */
#pragma once

#include "analysis/analysis.h"
#include "base/quantity.h"

#include <stdio.h>

enum ink { INK_PLAIN, INK_BOLD, INK_DIM, INK_ALERT, INK_GOOD };

struct printer {
    FILE *out;
    size_t width; /* the terminal's, or 80 */
    bool colour, unicode;
    size_t column;
    bool after_blank_line;
};

struct printer printer_for(FILE *out);

/* Continues the line. What does not fit is cut. */
void printer_put(struct printer *printer, enum ink ink, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
void printer_end_line(struct printer *printer);

/* Continues the line with a frame's name and place, leaving `reserve` columns free if it can. */
void printer_label(struct printer *printer, struct classifier *classifier, uint32_t frame,
                   size_t reserve);

/* Prose, wrapped between words; later lines are indented as far as it began. Ends the line. */
void printer_paragraph(struct printer *printer, enum ink ink, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The first line of a report: the file, the run, and the selection's total. */
void printer_heading(struct printer *printer, const struct selection *selection, int64_t total);
