/* V8's profiles, as Node and Chrome write them: .cpuprofile and .heapprofile. */
#pragma once

#include "reader/format.h"

extern const struct format node_format;
