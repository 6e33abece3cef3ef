/* LeakSanitizer's suppression rules: lines of `leak:PATTERN`. */
#pragma once

#include "model/amount.h"
#include "model/profile.h"

struct suppression {
    char *pattern;
    struct amount suppressed;
};

struct suppressions {
    ARRAY(struct suppression) rules;
    bool rules_given;   /* by the user, who then wants to hear of them even if none matches */
    fact_list warnings; /* about lines that are not rules */
};

MUST_CHECK bool suppressions_read(struct suppressions *suppressions, const char *path,
                                  struct error *err);
void suppressions_add_embedded(struct suppressions *suppressions, const struct profile *profile);
void suppressions_free(struct suppressions *suppressions);

/* A substring search in which `*` is any run of characters, and `^` and `$` anchor. */
bool suppression_matches(const char *pattern, const char *text);

/* For each stack, 1 plus the rule that matches the function, file or module of a frame, nearest
 * the root; or 0. */
MUST_CHECK uint32_t *suppressions_by_stack(const struct suppressions *suppressions,
                                           const struct catalog *catalog);
