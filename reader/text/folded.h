/* Folded stacks: lines of `root;...;leaf COUNT`. */
#pragma once

#include "reader/format.h"

extern const struct format folded_format;
