/* Sizes, times and counts as people read and type them. Nothing here follows the locale.
 * templates/format.js writes them too, and tests/vectors.json holds the two together. */
#pragma once

#include "base/error.h"

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

static inline int64_t quantity_ns(struct timespec time) {
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* Returned by value, so that `quantity_size(n).text` can be an argument of printf. */
struct quantity {
    char text[48];
};

struct quantity quantity_size(int64_t bytes);                      /* 4.0 MB, in steps of 1000 */
struct quantity quantity_time(int64_t time_ns);                    /* 12 ms, 2.9 s, 3m 20s */
struct quantity quantity_count(int64_t count);                     /* 1,200 */
struct quantity quantity_share(int64_t part, int64_t whole);       /* 80%, 2.5% */
struct quantity quantity_counted(int64_t count, const char *noun); /* 1 block, 1,200 blocks */

enum quantity_kind { QUANTITY_NUMBER, QUANTITY_SIZE, QUANTITY_TIME };
enum quantity_kind quantity_kind(const char *unit);

/* A size or a time if the unit is one, such as "bytes" or "microseconds"; else a count. */
struct quantity quantity_in(const char *unit, int64_t value);
/* The same, with a plus sign on a rise. */
struct quantity quantity_change(const char *unit, int64_t value);

/* Each takes a non-negative number; the message says what was wrong and gives examples. */
MUST_CHECK bool quantity_parse_size(const char *text, int64_t *bytes, struct error *err);
MUST_CHECK bool quantity_parse_time(const char *text, int64_t *time_ns, struct error *err);
MUST_CHECK bool quantity_parse_count(const char *text, int64_t *count, struct error *err);
/* A value of a metric, rounded down to its unit. A bare number is in that unit, but for
 * "nanoseconds" it is seconds, as any time is. */
MUST_CHECK bool quantity_parse_in(const char *unit, const char *text, int64_t *value,
                                  struct error *err);
/* "10%" gives 100,000. */
MUST_CHECK bool quantity_parse_percent(const char *text, int64_t *millionths, struct error *err);
