#include "reader/memray/line_table.h"

struct expansion {
    const uint8_t *at, *end;
    line_spans *out;
    size_t first;
};

static void add_span(struct expansion *x, uint64_t end, int64_t line) {
    struct line_span span = {(uint32_t)MIN(end, UINT32_MAX), (int32_t)CLAMP(line, 0, INT32_MAX)};
    if (x->out->count > x->first && array_last(x->out).line == span.line)
        array_last(x->out) = span;
    else
        array_push(x->out, span);
}

/* Up to 3.9: pairs of a step in bytes and the change of line that applies after it. */
static void expand_lnotab(struct expansion *x, int64_t line) {
    uint64_t position = 0;
    for (; x->end - x->at >= 2; x->at += 2) {
        position += x->at[0];
        add_span(x, position, line);
        line += (int8_t)x->at[1];
    }
    add_span(x, UINT32_MAX, line);
}

/* 3.10: pairs of a length in bytes and the change of line for it. Offsets count 2-byte units. */
static void expand_310(struct expansion *x, int64_t line) {
    enum { NO_LINE = -128 };
    uint64_t position = 0;
    if (x->at == x->end)
        line = 0;
    for (; x->end - x->at >= 2; x->at += 2) {
        position += x->at[0];
        if ((int8_t)x->at[1] != NO_LINE)
            line += (int8_t)x->at[1];
        add_span(x, (position + 1) / 2, line);
    }
    add_span(x, UINT32_MAX, line);
}

static int64_t read_line_change(struct expansion *x) {
    uint64_t number = 0;
    for (unsigned shift = 0; x->at < x->end && shift < 36; shift += 6) {
        uint8_t byte = *x->at++;
        number |= (uint64_t)(byte & 0x3f) << shift;
        if (!(byte & 0x40))
            break;
    }
    return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* 3.11 on: entries whose first byte, alone, has its top bit set. Lengths count 2-byte units. */
static void expand_locations(struct expansion *x, int64_t line) {
    uint64_t position = 0;
    while (x->at < x->end) {
        uint8_t head = *x->at++;
        int form = head >> 3 & 15;
        if (form >= 10 && form <= 12)
            line += form - 10;
        else if (form == 13 || form == 14)
            line += read_line_change(x);
        position += (head & 7U) + 1;
        add_span(x, position * 2, line);
        while (x->at < x->end && !(*x->at & 0x80))
            x->at++;
    }
    add_span(x, UINT32_MAX, 0);
}

void line_spans_expand(uint32_t python_version, int32_t first_line, const uint8_t *table,
                       size_t size, line_spans *out) {
    struct expansion x = {.at = table, .end = table + size, .out = out, .first = out->count};
    uint32_t release = python_version >> 16;
    if (release >= 0x030b)
        expand_locations(&x, first_line);
    else if (release == 0x030a)
        expand_310(&x, first_line);
    else
        expand_lnotab(&x, first_line);
}

int32_t line_spans_find(const struct line_span *spans, size_t count, int64_t offset) {
    if (offset < 0)
        return 0;
    size_t low = 0, high = count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans[middle].end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return spans[low].line;
}
