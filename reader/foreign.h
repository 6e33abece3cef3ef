/* Files that tracekit does not read, but can name. */
#pragma once

#include "base/compiler.h"

/* What the file that begins with these bytes is, and what to do about it; or NULL. */
const char *foreign_advice(const uint8_t *bytes, size_t size);
