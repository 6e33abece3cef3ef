/* Untrusted text in GitHub's Markdown.
 *
 * A backslash does not stop a mention, a reference to an issue or a commit, or a bare link: those
 * are found after the markup has been read. Only a code span stops them all. */
#pragma once

#include "base/compiler.h"

/* A long text is cut in the middle. `in_table` is for a cell, where a bar would end the span. */
void markdown_append_code(GString *out, const char *text, bool in_table);

/* Sentences that may have names in them: all but plain words and numbers become code spans. */
void markdown_append_prose(GString *out, const char *text, bool in_table);
