/* Writes a loaded profile, from stores of any layout and version, as the rows of one plain store.
 */
#pragma once

#include "model/profile.h"
#include "store/store.h"

/* Fills a plain store that has been created, but for the answers. It fails if either side does. */
MUST_CHECK bool convert_profile(const struct profile *profile, struct store *store,
                                struct error *err);
