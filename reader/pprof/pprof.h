/* pprof's protocol-buffer profiles, as Go, ddtrace and tracekit itself write them. */
#pragma once

#include "reader/format.h"

extern const struct format pprof_format;
