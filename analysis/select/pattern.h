/* A user's regular expression, tried on frames: it matches by function or by file, and a step also
 * by its whole path. dialect.h says how it is written. The work that it may cause is bounded, and
 * past that it is refused. */
#pragma once

#include "base/error.h"
#include "model/catalog.h"

struct pattern {
    bool given;
    GRegex *regex;
    char *label;           /* its setting and its text, for messages */
    double states;         /* as dialect.h has it */
    bool backtracks_badly; /* so the automaton goes first */
    bool is_too_costly;    /* some text got no answer, so no result can be trusted */
    int64_t deadline_ns;   /* on the thread's CPU clock; 0 for none */
    size_t tries;
    ARRAY(uint8_t) by_name; /* 0 not tried yet, 1 no, 2 yes */
    ARRAY(uint8_t) by_step; /* the same for a path, by its last frame */
    ARRAY(char *) texts;    /* as they were given */
};

/* It matches what any of the texts does. `setting` names it in messages. */
MUST_CHECK bool pattern_compile(struct pattern *pattern, const char *setting,
                                const text_array *texts, struct error *err);

/* Tries it on every frame, and fails if that is too costly. Call it before pattern_matches(), which
 * cannot fail. */
MUST_CHECK bool pattern_scan(struct pattern *pattern, const struct catalog *catalog,
                             struct error *err);
bool pattern_matches(struct pattern *pattern, const struct catalog *catalog, uint32_t frame);
void pattern_free(struct pattern *pattern);

/* A search as one types it, in any letter case: for the query as plain text, and if no text has
 * that, for the query as a regular expression. Gives whether each text matches, or NULL if that is
 * too costly. templates/data/search.js does the same. */
MUST_CHECK bool *pattern_search(const char *query, const text_array *texts);
