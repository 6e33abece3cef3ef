/* The leak report as the rows of two lists: one of what leaks, and one of processes. */
#pragma once

#include "analysis/leaks/report.h"

/* In the order in which they are listed. */
enum leak_row_kind {
    ROW_FINDING, /* `index` is its rank */
    ROW_FORMER,  /* a cause that grows only in the baseline; among the outcome's */
    ROW_LOST,    /* among the lost lines */
    ROW_LINE,    /* a leak line that is not growing; its rank */
};

struct leak_row {
    enum leak_row_kind kind;
    uint32_t index, frame;
    const struct leak_line *line; /* NULL for a finding or a cause */
};

typedef ARRAY(struct leak_row) leak_row_array;

void leak_rows_build(leak_row_array *rows, const struct leak_report *report);

bool leak_row_has_site(const struct leak_row *row, const struct leak_report *report, size_t site);

/* NULL for a row of another kind. */
static inline const struct finding *leak_row_finding(const struct leak_row *row,
                                                     const struct leak_report *report) {
    return row->kind == ROW_FINDING ? &report->findings.ranked.items[row->index] : NULL;
}

struct worker_row {
    uint32_t process;
    int64_t growth_bytes, left_bytes;
    int64_t peak_bytes, rss_bytes; /* the most, within the range */
    uint32_t frame;                /* of its first finding; FRAME_NONE if nothing grows there */
    bool is_judged;
};

typedef ARRAY(struct worker_row) worker_row_array;

/* One for each process of the selection that the report was made from. */
void worker_rows_build(worker_row_array *rows, const struct leak_report *report,
                       const struct selection *selection);
