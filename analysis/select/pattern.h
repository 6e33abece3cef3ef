/* A user's regular expression, tried on frames: it matches by function or by file. */
#pragma once

#include "base/error.h"
#include "model/catalog.h"

#include <regex.h>

struct pattern {
    regex_t regex;
    bool given;
    ARRAY(uint8_t) by_name; /* 0 not tried yet, 1 no, 2 yes */
};

/* It matches what any of the texts does. `flag` names it in the message. */
MUST_CHECK bool pattern_compile(struct pattern *pattern, const char *flag, const text_array *texts,
                                struct error *err);
bool pattern_matches(struct pattern *pattern, const struct catalog *catalog, uint32_t frame);
void pattern_free(struct pattern *pattern);
