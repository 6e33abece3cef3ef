#include "analysis/holders/rise.h"

enum {
    /* The recorder may put a smaller path among `(smaller)`, so less can be an artefact. */
    LEAST_RISE_BYTES = 16 << 10,
    /* One rise is a step, such as a table that was loaded. Two censuses cannot tell. */
    LEAST_RISES = 2,
};

/* The last part is at least this share of the time, since the last census may follow another at
 * once. */
#define LATE_SHARE 0.25
/* It must keep this much of the mean pace; start-up and a cache that has filled do not. */
#define LEAST_LATE_PACE 0.25
/* A path that ends below this share of its most comes and goes. */
#define LEAST_KEPT_SHARE 0.9

static double time_since(struct census_span span, size_t census) {
    return (double)(span.censuses[span.last].time_ns - span.censuses[census].time_ns);
}

size_t rise_late_census(struct census_span span) {
    size_t late = span.last;
    while (
        late > span.first &&
        (late == span.last || time_since(span, late) < LATE_SHARE * time_since(span, span.first)))
        late--;
    return late;
}

void rise_add(struct rise *rise, struct census_span span, size_t late, size_t census,
              int64_t bytes) {
    if (census == span.first)
        rise->first_bytes = bytes;
    else
        rise->rises += bytes > rise->last_bytes;
    if (census == late)
        rise->late_bytes = bytes;
    rise->most_bytes = MAX(rise->most_bytes, bytes);
    rise->last_bytes = bytes;
}

bool rise_goes_on(const struct rise *rise, struct census_span span, size_t late) {
    double growth = (double)rise_growth(rise);
    double late_growth = (double)(rise->last_bytes - rise->late_bytes);
    return growth >= LEAST_RISE_BYTES && rise->rises >= MIN(LEAST_RISES, span.last - span.first) &&
           (double)rise->last_bytes >= LEAST_KEPT_SHARE * (double)rise->most_bytes &&
           late_growth * time_since(span, span.first) >=
               LEAST_LATE_PACE * growth * time_since(span, late);
}
