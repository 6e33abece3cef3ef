/* LZ4, gzip and zstd as sources. */
#pragma once

#include "reader/io/source.h"

/* Puts a decompressor on top of `source` for each wrapper that its content shows, and returns the
 * top, which owns the rest. With too many wrappers, the top has failed and delivers nothing. */
MUST_CHECK struct source *decompress_wrap(struct source *source);
