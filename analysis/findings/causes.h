/* Gathers one process's parts by cause, and gives each cause the containers that may keep it.
 *
 * Most programs have one leak, with a line for each of its objects. So parts are together unless
 * something shows that they are not. */
#pragma once

#include "analysis/findings/cause.h"
#include "analysis/findings/censuses.h"

/* Of the censuses' parts. There need be no census. */
MUST_CHECK cause_array causes_find(const struct censuses *censuses);
void causes_free(cause_array *causes);

/* What a gain counts for when lines are ranked. */
int64_t gain_weight(struct amount gained, bool may_refill);
