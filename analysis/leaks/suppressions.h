/* LeakSanitizer's suppression rules: lines of `leak:PATTERN`. */
#pragma once

#include "model/amount.h"
#include "model/profile.h"

enum { SUPPRESSIONS_MOST = 2000 }; /* every name is tried against every rule */

struct suppression {
    char *pattern;
    struct amount suppressed;
};

struct suppressions {
    ARRAY(struct suppression) rules;
    bool rules_given; /* by the user, who then wants to hear of them even if none matches */
};

/* False if the line is neither a rule, a comment nor blank. Takes one rule more than the limit, so
 * that the caller can tell that it was passed. */
bool suppressions_add_line(struct suppressions *suppressions, const char *line);

/* A copy of the given rules (NULL for none), and then those that the profile carries. */
MUST_CHECK struct suppressions suppressions_in_force(const struct suppressions *given,
                                                     const struct profile *profile);
void suppressions_free(struct suppressions *suppressions);

/* A substring search in which `*` is any run of characters, and `^` and `$` anchor. */
bool suppression_matches(const char *pattern, const char *text);

/* For each stack, 1 plus the rule that matches the function, file or module of a frame, nearest
 * the root; or 0. */
MUST_CHECK uint32_t *suppressions_by_stack(const struct suppressions *suppressions,
                                           const struct catalog *catalog);
