/* The lines that store into a holder. */
#pragma once

#include "analysis/findings/holds.h"

/* The likeliest first. `inferred` are the containers that were thought to keep the memory; they
 * stand if there is no holder, and otherwise only where the census bears them out. */
MUST_CHECK place_array keepers_find(const struct censuses *censuses, const struct hold *hold,
                                    const id_array *inferred);
