/* CPython's line tables: from an instruction offset to a line number. */
#pragma once

#include "base/array.h"

/* Offsets below `end`, and not below the end of the span before, are on `line`. */
struct line_span {
    uint32_t end;
    int32_t line;
};

typedef ARRAY(struct line_span) line_spans;

/* Appends the spans of one code object. Offsets are in the unit that memray records for that
 * version of Python (0xMMmm....). The last span reaches to UINT32_MAX. */
void line_spans_expand(uint32_t python_version, int32_t first_line, const uint8_t *table,
                       size_t size, line_spans *out);

/* 0 for a negative offset, which belongs to a frame that has not begun. */
int32_t line_spans_find(const struct line_span *spans, size_t count, int64_t offset);
