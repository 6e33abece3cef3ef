/* memray captures, formats 6 to 13. */
#pragma once

#include "reader/format.h"

extern const struct format memray_format;
