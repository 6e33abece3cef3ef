/* What a census corrects in the causes that curves and stacks suggested. */
#pragma once

#include "analysis/findings/cause.h"
#include "analysis/findings/holds.h"

/* Parts under one holder become one cause, and those under two become two. It leaves the causes in
 * no order, and some of them empty. */
void regroup(cause_array *causes, const struct censuses *censuses);

/* Clears `may_refill` of the parts whose objects are of types that have no free list. */
void regroup_clear_suspects(struct parts *parts, const struct censuses *censuses);
