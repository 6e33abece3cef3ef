#include "reader/text/fractions.h"

#include "model/limits.h"

#include <math.h>

/* A total of this many units keeps the four digits that reports show of a share. */
#define LEAST_UNITS 1e4

/* Nearly every file gets the first, so that files can be compared and merged. */
static const struct unit {
    const char *name;
    double per_count;
} units[] = {{"millionths", 1e6},
             {"billionths", 1e9},
             {"trillionths", 1e12},
             {"quadrillionths", 1e15},
             {"quintillionths", 1e18}};

int64_t fractions_round(struct fractions *fractions, uint32_t site, struct folded_count count) {
    if (site >= fractions->by_site.count)
        array_resize(&fractions->by_site, (size_t)site + 1);
    double value = (double)count.whole + count.fraction;
    fractions->by_site.items[site] += value;
    fractions->magnitude += fabs(value);
    if (count.fraction == 0)
        return count.whole;
    double owed = fractions->carried + count.fraction;
    fractions->carried = owed - round(owed);
    fractions->any = true;
    return count.whole + (int64_t)round(owed);
}

/* NULL if the counts are too large for any, and so too large for their fractions to matter. */
static const struct unit *unit_for(double magnitude) {
    const struct unit *unit = units;
    while (magnitude * unit->per_count < LEAST_UNITS && unit + 1 < units + G_N_ELEMENTS(units))
        unit++;
    return 2 * magnitude * unit->per_count < (double)LIMIT_METRIC_SUM ? unit : NULL;
}

static void add_metric(const struct fractions *fractions, size_t index, const struct unit *unit,
                       struct capture *capture, struct stream *stream) {
    const char *rounded = names_text(&capture->catalog.names, capture->metrics.items[index].name);
    g_autofree char *name =
        index ? g_strconcat(rounded, "-", unit->name, NULL) : g_strdup(unit->name);
    uint16_t metric = capture_metric(capture, name, "count", false);
    for (uint32_t site = 0; site < fractions->by_site.count; site++) {
        int64_t value = llround(fractions->by_site.items[site] * unit->per_count);
        capture_sample(capture, stream, site, metric, value, value);
    }
}

void fractions_finish(struct fractions *fractions, size_t count, struct capture *capture,
                      struct stream *stream) {
    bool any = false;
    double magnitude = 0;
    for (size_t i = 0; i < count; i++) {
        any |= fractions[i].any;
        magnitude = MAX(magnitude, fractions[i].magnitude);
    }
    const struct unit *unit = any ? unit_for(magnitude) : NULL;
    for (size_t i = 0; i < count; i++) {
        /* The larger units too, which are those of the files that it may be compared with. */
        for (const struct unit *each = units; unit && each <= unit; each++)
            add_metric(&fractions[i], i, each, capture, stream);
        array_free(&fractions[i].by_site);
    }
    if (unit) {
        facts_add(&capture->facts, FACT_DEFAULT_METRIC, "%s", unit->name);
        facts_add(&capture->facts, FACT_WARNING,
                  "counts have fractions, which the metric `%s` keeps; in `samples` they are "
                  "rounded to whole numbers",
                  unit->name);
    } else if (any) {
        facts_add(&capture->facts, FACT_WARNING, "counts were rounded to whole numbers");
    }
}
