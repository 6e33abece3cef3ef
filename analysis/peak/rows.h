/* A row for each process, thread or value of a label, with the most that its own blocks held at
 * once. All rows come from one reading of each process. */
#pragma once

#include "analysis/select/selection.h"

#define EACH_PROCESS "process"
#define EACH_THREAD "thread"

struct peak_row {
    char *name;
    int64_t peak_bytes;
    int64_t bound_bytes; /* the most that it can have been; the same, if the peak is exact */
    int64_t leaked_bytes;
};

typedef ARRAY(struct peak_row) peak_row_array;

/* `key` is EACH_PROCESS, EACH_THREAD or a label's key; the selection's metric is the peak. The
 * highest row comes first. Fails on a label that no site has, unless some of the run is missing.
 * The rows must be freed either way. */
MUST_CHECK bool peak_rows_build(peak_row_array *rows, const struct selection *selection,
                                const char *key, struct error *err);
void peak_rows_free(peak_row_array *rows);
