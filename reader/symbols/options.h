/* Where the names of native frames may come from. */
#pragma once

#include "base/array.h"

struct symbol_options {
    const char *sysroot; /* recorded paths are looked up below it, and nowhere else */
    text_array debug_dirs;
    bool debuginfod;         /* nothing touches the network without it */
    struct binaries *shared; /* with the other captures that are being read; may be NULL */
};
