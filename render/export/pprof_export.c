/* A pprof profile with every metric as a sample type. The selected one is its default. */
#include "base/digits.h"
#include "model/site.h"
#include "render/estimate.h"
#include "render/export/export.h"
#include "render/export/pprof_writer.h"

#include <inttypes.h>

struct column {
    const struct metric *metric;
    const char *name, *unit;
    bool is_count; /* it holds the metric's counts, and the next column its values */
};

struct sample_key {
    uint32_t stack, context;
};

struct export {
    struct analysis *analysis;
    struct pprof_writer writer;
    struct outline outline;
    ARRAY(struct column) columns;
    TABLE(struct sample_key) samples;
    ARRAY(int64_t) values; /* by sample, then by column */
    ARRAY(uint64_t) location_ids;
    ARRAY(Pprof__Label) labels;
    ARRAY(Pprof__Label *) label_list;
};

/* A heap metric makes two types, unless the profile has metrics with their names. */
static void add_columns(struct export *export, const struct metric *metric) {
    const struct profile *profile = &export->analysis->profile;
    struct column column = {.metric = metric, .name = metric->name, .unit = metric->unit};
    if (metric->pprof_counts && !profile_metric(profile, metric->pprof_counts) &&
        !profile_metric(profile, metric->pprof_values)) {
        array_push(&export->columns, (struct column){metric, metric->pprof_counts, "count", true});
        column.name = metric->pprof_values;
    }
    array_push(&export->columns, column);
}

/* Over the whole run, growth only repeats the leaks; in a range, some metrics are not known.
 * Reference paths and stacks of code do not go in one file. */
static void choose_columns(struct export *export) {
    const struct selection *selection = &export->analysis->selection;
    bool ranged = selection_is_ranged(selection);
    for (size_t i = 0; i < selection->profile->metrics.count; i++) {
        const struct metric *metric = &selection->profile->metrics.items[i];
        bool repeats = metric_is_heap_change(metric);
        if (metric->is_by_path != selection->metric->is_by_path)
            continue;
        if (metric == selection->metric || (ranged ? metric->timeline != TIMELINE_NONE : !repeats))
            add_columns(export, metric);
    }
}

static void gather(struct export *export) {
    const struct profile *profile = &export->analysis->profile;
    const struct selection *selection = &export->analysis->selection;
    size_t width = export->columns.count;
    g_autofree uint32_t *by_site = memory_new(uint32_t, profile->sites.count); /* samples plus 1 */
    for (size_t i = 0; i < width; i++) {
        const struct column *column = &export->columns.items[i];
        if (column->is_count)
            continue;
        g_autofree struct amount *amounts =
            analysis_amounts(export->analysis, column->metric->name);
        for (uint32_t site = 0; site < profile->sites.count; site++) {
            /* A sample of nothing but zeros still has its labels to keep. */
            if (amount_is_zero(amounts[site]) &&
                (selection_is_ranged(selection) || selection->metric->is_by_path ||
                 profile_is_path(profile, site) || !filter_has_site(&selection->filter, site)))
                continue;
            if (!by_site[site]) {
                struct sample_key key = {outline_site(&export->outline, site),
                                         profile->sites.items[site].context};
                by_site[site] = table_intern(&export->samples, &key) + 1;
                array_resize(&export->values, export->samples.count * width);
            }
            int64_t *values = &export->values.items[(by_site[site] - 1) * width];
            values[i] += amounts[site].value;
            if (i > 0 && column[-1].is_count)
                values[i - 1] += amounts[site].count;
        }
    }
}

static Pprof__ValueType value_type(struct export *export, const char *name, const char *unit) {
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type = pprof_writer_string(&export->writer, name);
    type.unit = pprof_writer_string(&export->writer, unit);
    return type;
}

static void write_types(struct export *export) {
    for (size_t i = 0; i < export->columns.count; i++) {
        const struct column *column = &export->columns.items[i];
        Pprof__ValueType type = value_type(export, column->name, column->unit), *list = &type;
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_sample_type = 1;
        part.sample_type = &list;
        if (column->metric == export->analysis->selection.metric && !column->is_count)
            part.default_sample_type = type.type;
        pprof_writer_add(&export->writer, &part);
    }
}

/* pprof merges and compares only profiles whose period types agree, so there always is one. */
static void write_run(struct export *export) {
    const struct selection *selection = &export->analysis->selection;
    const struct profile *profile = selection->profile;
    const struct process *first = profile->processes.items[0];
    const char *name = profile->metrics.items[0].name, *unit = profile->metrics.items[0].unit;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.period = 1;
    if (*facts_text(first->facts, FACT_PERIOD)) {
        part.period = facts_int(first->facts, FACT_PERIOD);
        name = facts_text(first->facts, FACT_PERIOD_TYPE);
        unit = facts_text(first->facts, FACT_PERIOD_UNIT);
    } else if (profile_metric(profile, METRIC_PEAK)) {
        name = "space";
        unit = "bytes";
    }
    Pprof__ValueType period_type = value_type(export, name, unit);
    part.period_type = &period_type;
    int64_t from_ns = ticks_start_ns(profile, selection->range.first);
    int64_t start_ns = facts_int(first->facts, FACT_START_NS);
    part.time_ns = start_ns ? start_ns - first->offset_ns + from_ns : 0;
    part.duration_ns = profile->ticks.items[selection->range.last].end_ns - from_ns;
    pprof_writer_add(&export->writer, &part);
}

static void write_comment(struct export *export, const char *text) {
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_comment = 1;
    part.comment = &(int64_t){pprof_writer_string(&export->writer, text)};
    pprof_writer_add(&export->writer, &part);
}

static void write_comments(struct export *export, const struct process *process) {
    const char *comment;
    for (size_t next = 0; (comment = facts_next(process->facts, FACT_COMMENT, &next));)
        write_comment(export, comment);
    g_autofree char *ending =
        g_strconcat("incomplete: ", facts_text(process->facts, FACT_ENDING_DETAIL), NULL);
    if (process->ending != ENDING_COMPLETE)
        write_comment(export, ending);
}

/* With a unit, the value is a number. pprof ignores a 0 that has no unit. */
static void add_label(struct export *export, const char *key, const char *value, const char *unit) {
    Pprof__Label label = PPROF__LABEL__INIT;
    label.key = pprof_writer_string(&export->writer, key);
    if (*unit)
        label.number = g_ascii_strtoll(value, NULL, 10);
    else
        label.text = pprof_writer_string(&export->writer, value);
    if (*unit && (!g_str_equal(unit, UNIT_NUMBER) || !label.number))
        label.unit = pprof_writer_string(&export->writer, unit);
    array_push(&export->labels, label);
}

static void add_id_label(struct export *export, const char *key, uint64_t id) {
    char text[DIGITS_ROOM];
    g_snprintf(text, sizeof text, "%" PRIu64, id);
    add_label(export, key, text, "");
}

/* Adds them last to first, which is how a chain of labels is walked. */
static void add_labels(struct export *export, const struct context *context) {
    const struct profile *profile = &export->analysis->profile;
    const struct profile_thread *thread = &profile->threads.items[context->thread];
    bool names_thread = false, names_process = false;
    for (uint32_t id = context->labels; id; id = profile->labels.items[id].parent) {
        const struct label *label = &profile->labels.items[id];
        const char *key = profile_name(profile, label->key);
        add_label(export, key, profile_name(profile, label->value),
                  profile_name(profile, label->unit));
        names_thread |= thread_label_of(key) != THREAD_LABEL_NONE;
        names_process |= g_str_equal(key, LABEL_PID);
    }
    if (context->allocator)
        add_label(export, "allocator", allocator_names[context->allocator], "");
    if (thread->name && !names_thread)
        add_label(export, LABEL_THREAD_NAME, profile_name(profile, thread->name), "");
    if (thread->id && !names_thread)
        add_id_label(export, LABEL_THREAD_ID, thread->id);
    int64_t pid = profile->processes.items[thread->process]->pid;
    if (pid && profile->processes.count > 1 && !names_process)
        add_id_label(export, LABEL_PID, (uint64_t)pid);
}

static void write_sample(struct export *export, size_t index) {
    struct sample_key key = export->samples.items[index];
    const struct stack *stacks = export->outline.stacks.items;
    export->location_ids.count = export->labels.count = export->label_list.count = 0;
    for (uint32_t stack = key.stack; stack != STACK_EMPTY; stack = stacks[stack].parent)
        array_push(&export->location_ids,
                   pprof_writer_location(&export->writer, stacks[stack].frame));
    add_labels(export, &export->analysis->profile.contexts.items[key.context]);
    for (size_t i = export->labels.count; i-- > 0;)
        array_push(&export->label_list, &export->labels.items[i]);

    Pprof__Sample sample = PPROF__SAMPLE__INIT, *list = &sample;
    sample.n_location_id = export->location_ids.count;
    sample.location_id = export->location_ids.items;
    sample.n_value = export->columns.count;
    sample.value = &export->values.items[index * export->columns.count];
    sample.n_label = export->label_list.count;
    sample.label = export->label_list.items;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_sample = 1;
    part.sample = &list;
    pprof_writer_add(&export->writer, &part);
}

static void write_pprof(struct analysis *analysis, FILE *out) {
    const struct profile *profile = &analysis->profile;
    struct export export = {.analysis = analysis};
    struct outline_options options = export_whole_stacks(analysis);
    options.keep_empty = true;
    outline_init(&export.outline, &analysis->classifier, &options);
    choose_columns(&export);
    gather(&export);

    pprof_writer_open(&export.writer, &profile->catalog, export_program(profile), out);
    write_types(&export);
    write_run(&export);
    g_autofree char *estimate = estimate_remark(profile);
    if (estimate)
        write_comment(&export, estimate);
    for (size_t i = 0; i < profile->processes.count; i++)
        write_comments(&export, profile->processes.items[i]);
    for (size_t i = 0; i < export.samples.count; i++)
        write_sample(&export, i);
    pprof_writer_close(&export.writer);

    outline_free(&export.outline);
    array_free(&export.columns);
    table_free(&export.samples);
    array_free(&export.values);
    array_free(&export.location_ids);
    array_free(&export.labels);
    array_free(&export.label_list);
}

const struct exporter pprof_exporter = {
    .name = "pprof", .extension = "pb.gz", .binary = true, .write = write_pprof};
