/* Fields of a CSV file that a spreadsheet will open. */
#pragma once

#include <stdio.h>

/* Quotes the text if it needs that, and puts an apostrophe before what would run as a formula. */
void csv_write_text(FILE *out, const char *text);
