/* Untrusted bytes as text: valid UTF-8 for files, printable and measured for terminals. */
#pragma once

#include "base/compiler.h"

#include <stdio.h>

/* Appends the bytes, writing any that are not UTF-8, and NUL, as `\xff`. */
void text_append_utf8(GString *out, const char *bytes, size_t size);

/* A copy that is safe on a terminal: control and direction-changing characters are escaped too. */
MUST_CHECK char *text_printable(const char *text);

/* printf, with the result made printable and a newline added. */
void text_print_line(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Terminal columns taken by printable text. */
size_t text_width(const char *printable);

enum text_cut { TEXT_KEEP_START, TEXT_KEEP_END };

/* A printable copy of at most `width` columns, with ".." where it was cut. */
MUST_CHECK char *text_fit(const char *text, size_t width, enum text_cut cut);

/* Printable lines of at most `width` columns, broken at spaces where there are any. Release the
 * list with g_strfreev(). */
MUST_CHECK char **text_wrap(const char *text, size_t width);

/* The part after the last slash; points into `path`. */
const char *text_basename(const char *path);
