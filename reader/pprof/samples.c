#include "reader/pprof/samples.h"

#include "base/quantity.h"
#include "model/limits.h"
#include "model/site.h"

#include <inttypes.h>

enum { NO_METRIC = -1 };

static int find_metric(const struct capture *capture, const char *name) {
    for (size_t i = 0; i < capture->metrics.count; i++)
        if (g_str_equal(names_text(&capture->catalog.names, capture->metrics.items[i].name), name))
            return (int)i;
    return NO_METRIC;
}

static bool is_taken(const struct capture *capture, const text_array *stated, const char *name) {
    for (size_t i = 0; i < stated->count; i++)
        if (g_str_equal(stated->items[i], name))
            return true;
    return find_metric(capture, name) != NO_METRIC;
}

/* The first type of a name keeps it. A later one gets its unit added, and a number if need be. */
static char *name_metric(const struct capture *capture, const text_array *stated, size_t index,
                         const char *unit) {
    const char *plain = stated->items[index];
    if (find_metric(capture, plain) == NO_METRIC)
        return g_strdup(plain);
    g_autofree char *stem = *unit ? g_strconcat(plain, "-", unit, NULL) : g_strdup(plain);
    char *name = g_strdup(stem);
    for (int number = 2; is_taken(capture, stated, name); number++) {
        g_free(name);
        name = g_strdup_printf("%s-%d", stem, number);
    }
    return name;
}

/* Fills `stated` with the types' names as the file has them. */
static void add_metrics(struct pprof_tables *tables, text_array *stated) {
    struct capture *capture = tables->capture;
    const Pprof__ValueType *type;
    while (stated->count <= LIMIT_METRICS &&
           (type = pprof_message(tables, PPROF_SAMPLE_TYPE, stated->count))) {
        const char *name = pprof_text(tables, type->type);
        array_push(stated, *name ? name : METRIC_SAMPLES);
    }
    for (size_t i = 0; i < stated->count && capture_within_limits(capture, tables->stream) &&
                       (type = pprof_message(tables, PPROF_SAMPLE_TYPE, i));
         i++) {
        const char *unit = pprof_text(tables, type->unit);
        g_autofree char *name = name_metric(capture, stated, i, unit);
        capture_metric(capture, name, unit, false);
    }
    if (capture_within_limits(capture, tables->stream) && capture->metrics.count == 0)
        stream_invalid(tables->stream, "no sample type is defined");
}

static bool is_count(const struct capture *capture, size_t metric) {
    return g_str_equal(names_text(&capture->catalog.names, capture->metrics.items[metric].unit),
                       "count");
}

/* The sample type that counts the blocks or events whose bytes or time `metric` adds up. */
static int find_counter(const struct capture *capture, const text_array *stated, int metric) {
    static const struct {
        const char *ending, *counter_ending;
    } pairs[] = {
        {"space", "objects"}, {"-space", "-samples"}, {"-time", "-samples"},
        {"cpu", "samples"},   {"wall", "samples"},    {"wall-time", "cpu-samples"},
        {"-wait", ""},        {"-hold", ""},          {"delay", "contentions"},
    };
    if (is_count(capture, (size_t)metric))
        return metric;
    const char *name = stated->items[metric];
    for (size_t i = 0; i < stated->count; i++)
        if (g_str_equal(stated->items[i], name) && is_count(capture, i))
            return (int)i;
    int found = NO_METRIC;
    for (size_t i = 0; i < G_N_ELEMENTS(pairs) && found == NO_METRIC; i++) {
        if (!g_str_has_suffix(name, pairs[i].ending))
            continue;
        g_autofree char *counter = g_strdup_printf(
            "%.*s%s", (int)(strlen(name) - strlen(pairs[i].ending)), name, pairs[i].counter_ending);
        found = find_metric(capture, counter);
    }
    return found;
}

/* The stated type; or else the last, as in pprof, passing over those with nothing in them. ddtrace
 * puts memory last and states nothing, but is first of all a time profiler. */
static int default_metric(struct pprof_tables *tables) {
    static const char *const preferred[] = {"cpu-time", "wall-time"};
    const struct capture *capture = tables->capture;
    int metric = find_metric(capture, pprof_text(tables, tables->numbers[PPROF_DEFAULT_TYPE]));
    if (metric != NO_METRIC)
        return metric;
    for (size_t i = 0; i < G_N_ELEMENTS(preferred); i++) {
        metric = find_metric(capture, preferred[i]);
        if (metric != NO_METRIC && capture->metrics.items[metric].magnitude)
            return metric;
    }
    for (metric = (int)capture->metrics.count - 1; metric >= 0; metric--)
        if (capture->metrics.items[metric].magnitude)
            return metric;
    return (int)capture->metrics.count - 1;
}

static uint32_t context_of(struct pprof_tables *tables, const Pprof__Sample *sample) {
    struct capture *capture = tables->capture;
    struct names *names = &capture->catalog.names;
    struct context context = {0};
    uint64_t thread_id = 0;
    uint32_t thread_name = 0;
    if (sample->n_label > LIMIT_SAMPLE_LABELS)
        stream_invalid(tables->stream, "a sample has more than the limit of %s",
                       quantity_counted(LIMIT_SAMPLE_LABELS, "label").text);
    for (size_t i = 0; i < sample->n_label && !tables->stream->fault; i++) {
        const Pprof__Label *stated = sample->label[i];
        struct label label = {.parent = context.labels, .key = pprof_name(tables, stated->key)};
        if (stated->text) {
            label.value = pprof_name(tables, stated->text);
        } else if (stated->number || stated->unit) {
            label.value = names_printf(names, "%" PRId64, stated->number);
            label.unit = pprof_name(tables, stated->unit);
            label.unit = label.unit ? label.unit : names_intern(names, UNIT_NUMBER);
        } else {
            continue; /* ddtrace writes the labels that are not set as bare keys */
        }
        context.labels = capture_label(capture, label);
        enum thread_label role = thread_label_of(names_text(names, label.key));
        if (role == THREAD_LABEL_ID || (role == THREAD_LABEL_NAME && label.unit))
            thread_id = g_ascii_strtoull(names_text(names, label.value), NULL, 0);
        else if (role == THREAD_LABEL_NAME)
            thread_name = label.value;
    }
    context.thread = capture_named_thread(capture, thread_id, thread_name);
    return capture_context(capture, context);
}

static void add_sample(struct pprof_tables *tables, struct pprof_locations *locations,
                       const Pprof__Sample *sample, const int *counters) {
    struct capture *capture = tables->capture;
    if (sample->n_value != capture->metrics.count) {
        stream_invalid(tables->stream, "a sample has %s for %s",
                       quantity_counted((int64_t)sample->n_value, "value").text,
                       quantity_counted((int64_t)capture->metrics.count, "sample type").text);
        return;
    }
    uint32_t site = capture_site(
        capture, (struct capture_site){.stack = pprof_locations_stack(locations, sample),
                                       .context = context_of(tables, sample)});
    for (size_t i = 0; i < sample->n_value; i++)
        if (sample->value[i])
            capture_sample(capture, tables->stream, site, (uint16_t)i, sample->value[i],
                           counters[i] == NO_METRIC ? 1 : sample->value[counters[i]]);
}

void pprof_samples_read(struct pprof_tables *tables, struct pprof_locations *locations) {
    struct capture *capture = tables->capture;
    text_array stated = {0};
    add_metrics(tables, &stated);
    int counters[LIMIT_METRICS] = {0};
    for (int i = 0; !tables->stream->fault && i < (int)stated.count; i++)
        counters[i] = find_counter(capture, &stated, i);
    array_free(&stated);
    if (tables->stream->fault)
        return;
    const Pprof__Sample *sample;
    for (size_t i = 0; capture_within_limits(capture, tables->stream) &&
                       (sample = pprof_message(tables, PPROF_SAMPLE, i));
         i++)
        add_sample(tables, locations, sample, counters);
    uint32_t name = capture->metrics.items[default_metric(tables)].name;
    facts_add(&capture->facts, FACT_DEFAULT_METRIC, "%s",
              names_text(&capture->catalog.names, name));
}
