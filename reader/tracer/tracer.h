/* Captures made by `tracekit record`. */
#pragma once

#include "reader/format.h"

extern const struct format tracer_format;
