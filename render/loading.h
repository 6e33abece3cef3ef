/* How far reading has got, as one line. */
#pragma once

#include "aggregate/open.h"

MUST_CHECK char *loading_line(const struct loading *loading, size_t width);
