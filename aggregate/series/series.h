/* Heap dumps of one process are one run, whose snapshots they are. */
#pragma once

#include "aggregate/ingest.h"
#include "model/profile.h"

/* If the profile has several dumps of one process, or `always`, each process's dumps are replaced
 * by their run. Lone ones too, so that all have the same metrics. Comes before profile_complete().
 */
MUST_CHECK bool series_join(struct profile *profile, const struct ingest_options *options,
                            bool always, struct error *err);

/* Whether any process was joined from dumps. */
bool series_is_in(const struct profile *profile);
