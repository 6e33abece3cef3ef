/* heaptrack's interpreted data files, of file versions 2 and 3. */
#pragma once

#include "reader/format.h"

extern const struct format heaptrack_format;
