/* The heap dumps of jemalloc's profiler. */
#pragma once

#include "reader/format.h"

extern const struct format jemalloc_format;
