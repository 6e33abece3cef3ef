/* C++ and Rust symbols as their authors wrote them. */
#pragma once

#include "base/compiler.h"

/* NULL if the symbol is not mangled, or would be too long: a short one can expand without bound. */
MUST_CHECK char *demangle_symbol(const char *symbol);
