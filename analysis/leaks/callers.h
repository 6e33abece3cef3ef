/* A leak line's sites by the calls that lead to it. One caller may leak while another fills a cache
 * or frees what it gets, and the line's own curve then hides the leak. */
#pragma once

#include "analysis/leaks/growth.h"
#include "analysis/leaks/owners.h"

struct caller {
    uint32_t line, stack; /* the stack ends with the leak line's frame */
    int64_t bytes;
};

/* Groups for curves_read(): first the leak lines, and then the callers in the order of `list`. */
struct callers {
    ARRAY(struct caller) list;
    size_t line_count;
    uint32_t *by_site; /* its caller's group if that is listed, or else its line's */
};

/* Lists the `most` largest by `bytes`, of those that are large enough to be called growing. `lines`
 * and `bytes` are by site. */
void callers_find(struct callers *callers, const struct owners *owners, const uint32_t *lines,
                  size_t line_count, const int64_t *bytes, size_t most);
void callers_free(struct callers *callers);

/* By group: a caller's line, or NO_GROUP. */
MUST_CHECK uint32_t *callers_parents(const struct callers *callers);

/* Whether a caller's growth is only what the line's other callers lost, as when their entries in a
 * full cache are replaced by its own. */
bool caller_displaces(const struct curve *caller, const struct curve *line, size_t start,
                      size_t length, int64_t growth_bytes);
