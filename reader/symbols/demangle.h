/* C++ and Rust symbols as their authors wrote them. */
#pragma once

#include "reader/capture.h"

/* NULL if the symbol is not mangled, or would be too long: a short one can expand without bound. */
MUST_CHECK char *demangle_symbol(const char *symbol);

/* The same for a name in a capture, which stays as it is if it is not mangled. What a tool put
 * after the symbol, such as "@plt", "+0x1f" or "_[k]", is kept. */
uint32_t demangle_name(struct capture *capture, uint32_t name);
