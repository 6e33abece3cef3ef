/* A profile's sample types as metrics, and its samples as sites and events. */
#pragma once

#include "reader/pprof/locations.h"

/* Leaves a fault on the stream if a sample does not fit the tables. */
void pprof_samples_read(struct pprof_tables *tables, struct pprof_locations *locations);
