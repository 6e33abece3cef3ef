/* Whether a curve is a leak: a floor that keeps rising. docs/findings.md has the rule in words. */
#pragma once

#include "analysis/leaks/curves.h"
#include "analysis/leaks/judgement.h"

/* Interned strings, free lists and resized tables let harmless lines creep by less than this. */
#define GROWTH_LEAST_BYTES INT64_C(65536)

/* A shutdown takes at most the last 1/N of a run: freeing is quicker than the work was. */
enum { SHUTDOWN_SHARE = 5 };

/* How many points there are up to the last maximum in the part that may be shutdown. */
size_t growth_before_shutdown(const struct point *points, size_t count);

/* The verdict is VERDICT_GROWING, VERDICT_CREEPING or none. With none, the evidence may be
 * EVIDENCE_SLOWING. */
struct judgement growth_judge(const struct point *points, const int64_t *end_ns, size_t count);
