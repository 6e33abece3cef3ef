/* The text that `perf script` prints. */
#pragma once

#include "reader/format.h"

extern const struct format perf_format;
