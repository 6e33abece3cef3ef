/* vmprof's profiles, from CPython and PyPy. */
#pragma once

#include "reader/format.h"

extern const struct format vmprof_format;
