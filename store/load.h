/* Reads a store's processes into a profile, trusting none of its ids. */
#pragma once

#include "model/profile.h"
#include "store/store.h"

enum load_depth {
    LOAD_WHOLE,
    LOAD_WITHOUT_SITES, /* facts, epochs and metrics; only for a plain store */
};

/* Takes the store over, even on failure. A capture that is already there is left out. */
MUST_CHECK bool load_store(struct profile *profile, const char *path, struct store *store,
                           enum load_depth depth, struct error *err);

/* The same for a store that processes already share. */
MUST_CHECK bool load_shared(struct profile *profile, const char *path, struct store *shared,
                            enum load_depth depth, struct error *err);

/* Keeps the capture with these facts out of the profile, whichever store has it. */
void load_pass_over(struct profile *profile, const fact_list *facts);
