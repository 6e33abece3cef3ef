/* The dialect of users' regular expressions: JavaScript's, so that the page reads them too, and
 * with it what POSIX extended expressions and glibc allow. docs/commands.md describes it. */
#pragma once

#include "base/array.h"

struct spelled_pattern {
    char *pcre;    /* the caller frees it */
    double states; /* a bound on the states of an automaton for it */
};

/* The same expression as PCRE spells it. A malformed one stays malformed, for PCRE to report. */
MUST_CHECK struct spelled_pattern dialect_to_pcre(const char *text);
