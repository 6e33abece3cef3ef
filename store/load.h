/* Reads a store's plain tables into a profile, trusting none of their ids. */
#pragma once

#include "model/profile.h"
#include "store/store.h"

/* Takes the store over, even on failure. A capture that is already there is left out. */
MUST_CHECK bool load_store(struct profile *profile, const char *path, struct store *store,
                           struct error *err);
