#include "reader/text/perf_events.h"

/* "cycles:u" for "cpu_atom/cycles/u", and the same for the other kinds of core in a hybrid CPU. */
static uint32_t on_any_core(struct capture *capture, uint32_t event) {
    static const char *const cores[] = {"cpu_core/", "cpu_atom/", "cpu_lowpower/", "armv7_",
                                        "armv8_",    "armv9_",    "apple_"};
    const char *text = names_text(&capture->catalog.names, event);
    const char *open = strchr(text, '/'), *close = strrchr(text, '/');
    for (size_t i = 0; open != close && i < G_N_ELEMENTS(cores); i++)
        if (g_str_has_prefix(text, cores[i]))
            return names_printf(&capture->catalog.names, "%.*s%s%s", (int)(close - open - 1),
                                open + 1, close[1] && close[1] != ':' ? ":" : "", close + 1);
    return event;
}

static const char *periods_name(const struct capture *capture, uint32_t event) {
    return event ? names_text(&capture->catalog.names, event) : "period";
}

static void count(const struct perf_events *events, struct capture *capture, struct stream *stream,
                  uint32_t site, uint32_t event, int64_t period) {
    const char *name = periods_name(capture, event);
    g_autofree char *own = event == events->first ? NULL : g_strconcat(name, "-samples", NULL);
    uint16_t samples = capture_metric(capture, own ? own : METRIC_SAMPLES, "count", events->timed);
    bool is_time = g_str_has_prefix(name, "cpu-clock") || g_str_has_prefix(name, "task-clock");
    uint16_t periods = period < 0 ? 0
                                  : capture_metric(capture, name, is_time ? "nanoseconds" : "count",
                                                   events->timed);
    if (capture_within_limits(capture, stream) &&
        (!periods || capture_sample(capture, stream, site, periods, period, 1)))
        capture_sample(capture, stream, site, samples, 1, 1);
}

void perf_events_add(struct perf_events *events, struct capture *capture, struct stream *stream,
                     uint32_t site, uint32_t event, int64_t period) {
    uint32_t pooled = on_any_core(capture, event);
    if (events->samples++ == 0) {
        events->first = pooled;
        events->first_period = period;
    }
    if (pooled == events->first) {
        events->uneven_periods |= period != events->first_period;
        events->lacks_period |= period < 0;
    } else {
        events->several = true;
    }
    count(events, capture, stream, site, pooled, period);
    if (event != pooled)
        count(events, capture, stream, site, event, period);
}

void perf_events_add_facts(const struct perf_events *events, struct capture *capture) {
    const char *name = periods_name(capture, events->first);
    if (events->first)
        facts_add(&capture->facts, "event", "%s", name);
    /* perf varies the period to hold a frequency, so one sample may stand for a million others. */
    if (events->uneven_periods && !events->lacks_period)
        facts_add(&capture->facts, FACT_DEFAULT_METRIC, "%s", name);
    if (events->several)
        facts_add(&capture->facts, FACT_WARNING,
                  "it has several events, and the default metric counts only %s; `tracekit info` "
                  "lists the metrics of the others",
                  name);
}
