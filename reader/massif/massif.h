/* The output of Valgrind's massif. */
#pragma once

#include "reader/format.h"

extern const struct format massif_format;
