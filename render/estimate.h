/* What reports and exports say of a sampled heap. */
#pragma once

#include "model/profile.h"

/* "estimated from a sample every 524.3 kB"; NULL if the figures are exact. */
MUST_CHECK char *estimate_remark(const struct profile *profile);
