/* A selection's total in words, and shares of it. */
#pragma once

#include "analysis/select/selection.h"
#include "base/quantity.h"

/* "80.4 MB at the peak." */
MUST_CHECK char *total_sentence(const struct selection *selection, int64_t total);

/* "" if the total is a net one, of values with signs. */
struct quantity total_share(const struct selection *selection, int64_t value, int64_t total);
