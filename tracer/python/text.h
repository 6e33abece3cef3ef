/* Reads a Python str without calling the interpreter. */
#pragma once

#include <stddef.h>

/* Writes it as UTF-8, cut to fit with its NUL. Bytes of a file's name that were not UTF-8 come back
 * as they were. Gives `text`. */
char *python_text(const void *str, char *text, size_t room);

/* The same through peek(), for what may be no str: that gives an empty text. */
char *python_peek_text(const void *str, char *text, size_t room);
