/* What became of a baseline's findings, in words that every surface shares. */
#pragma once

#include "analysis/leaks/outcome.h"

/* "1 leak fixed (handle), 1 new (audit), 2 remain (1 worse)." `catalog` is the later run's. */
MUST_CHECK char *outcome_headline(const struct outcome *outcome, const struct catalog *catalog);

/* "+1.4 MB/s before, +200 kB/s now; left 4.0 MB before, 600 kB now" */
MUST_CHECK char *outcome_figures(const struct cause *cause);

enum { OUTCOME_MOST_OWN_LINES = 3 };

struct outcome_places {
    size_t count;
    struct outcome_place {
        const char *words; /* "was", "kept at" */
        uint32_t frame;
    } items[2 + SIDES * OUTCOME_MOST_OWN_LINES];
};

/* The lines to name besides the one that allocates. */
struct outcome_places outcome_places(struct classifier *classifier, const struct cause *cause);

/* Why a cause is unconfirmed, and what to do about it; NULL for any other. */
MUST_CHECK char *outcome_objection(const struct outcome *outcome, const struct cause *cause);

/* "The baseline's growth cannot be judged, as ..."; NULL if that run's can be. */
MUST_CHECK char *outcome_doubt(const struct outcome *outcome, enum side side);
