#include "analysis/leaks/curves.h"

#include "analysis/leaks/turnover.h"

struct reader {
    struct curves *curves;
    const uint32_t *parents;
    id_array changed; /* groups that changed in the current epoch */
    bool *is_changed;
    struct amount *change;
    uint16_t *points;    /* by active epoch */
    size_t *last_active; /* by group: the active epoch of its last change */
    const struct process *process;
    id_array turnover;
    size_t passed; /* of those */
};

static void note(struct curve *curve, size_t point) {
    struct point now = {curve->held.value, curve->held.value, curve->held.count};
    while (curve->filled <= point)
        curve->points[curve->filled++] = now;
    struct point *known = &curve->points[point];
    known->high = MAX(known->high, now.high);
    if (now.low <= known->low)
        *known = (struct point){now.low, known->high, now.blocks};
}

/* Notes that the curve stayed as it is through the active epochs from `first` to before `end`. */
static void hold(const struct reader *reader, struct curve *curve, size_t first, size_t end) {
    if (first >= end)
        return;
    note(curve, reader->points[first]);
    if (reader->points[end - 1] != reader->points[first])
        note(curve, reader->points[end - 1]);
}

static void note_fall(struct curve *curve, int64_t time_ns) {
    enum { NOTABLE_SHARE = 20 }; /* of the most that it held; less is the churn of other work */
    curve->most = MAX(curve->most, curve->held.value);
    curve->fell_to = MAX(curve->fell_to, curve->held.value);
    if (curve->fell_to - curve->held.value > curve->most / NOTABLE_SHARE) {
        curve->fell_ns = time_ns;
        curve->fell_to = curve->held.value;
    }
}

/* Applies the changes gathered so far, as of the end of the active epoch `active`. */
static void settle(struct reader *reader, size_t active) {
    struct curves *curves = reader->curves;
    while (reader->changed.count) {
        uint32_t group = reader->changed.items[--reader->changed.count];
        if (!curves->by_group[group])
            curves->by_group[group] = memory_new(struct curve, 1);
        hold(reader, curves->by_group[group], reader->last_active[group], active);
        amount_add(&curves->by_group[group]->held, reader->change[group]);
        note_fall(curves->by_group[group], curves->end_ns[reader->points[active]]);
        reader->last_active[group] = active;
        reader->change[group] = (struct amount){0};
        reader->is_changed[group] = false;
    }
}

static void add_change(struct reader *reader, uint32_t group, struct amount amount) {
    if (!reader->is_changed[group])
        array_push(&reader->changed, group);
    reader->is_changed[group] = true;
    amount_add(&reader->change[group], amount);
}

static void gather(struct reader *reader, const struct entry_reader *rows, const uint32_t *groups) {
    for (size_t i = 0; i < rows->count; i++) {
        uint32_t group = groups[rows->items[i].site];
        if (group == NO_GROUP)
            continue;
        add_change(reader, group, rows->items[i].amount);
        if (reader->parents && reader->parents[group] != NO_GROUP)
            add_change(reader, reader->parents[group], rows->items[i].amount);
    }
}

static void note_time(const struct reader *reader, size_t active, int64_t epoch) {
    reader->curves->end_ns[reader->points[active]] =
        reader->process->offset_ns + reader->process->epochs.items[epoch].end_ns;
}

/* Gives the index of an epoch with changes, after `changed` others, among the active ones. */
static size_t pass_turnover(struct reader *reader, size_t changed, int64_t epoch) {
    const id_array *turnover = &reader->turnover;
    for (; reader->passed < turnover->count && turnover->items[reader->passed] < epoch;
         reader->passed++)
        if (changed + reader->passed < reader->curves->active_epochs)
            note_time(reader, changed + reader->passed, turnover->items[reader->passed]);
    return changed + reader->passed;
}

void curves_read(struct curves *curves, struct process *process, struct range ticks,
                 const uint32_t *groups, const uint32_t *parents, size_t group_count) {
    int64_t first = (int64_t)ticks_epoch(process, ticks.first);
    int64_t last = (int64_t)ticks_epoch(process, ticks.last + 1) - 1;
    *curves = (struct curves){
        .active_epochs = entries_count_epochs(
            &process->entries, (struct entry_key){ENTRY_CHANGE, METRIC_ID_HEAP, first}, last),
        .by_group = memory_new(struct curve *, group_count),
        .group_count = group_count};
    bool counts_idle = curves->active_epochs < CURVE_LEAST_EPOCHS;
    id_array turnover = counts_idle ? (id_array){0} : turnover_epochs(process, first, last);
    curves->active_epochs =
        counts_idle ? (size_t)(last + 1 - first) : curves->active_epochs + turnover.count;
    curves->length = MIN(curves->active_epochs, CURVE_POINTS);
    if (curves->length == 0)
        return;
    struct reader reader = {.curves = curves,
                            .parents = parents,
                            .is_changed = memory_new(bool, group_count),
                            .change = memory_new(struct amount, group_count),
                            .last_active = memory_new(size_t, group_count),
                            .process = process,
                            .turnover = turnover};
    reader.points = memory_new(uint16_t, curves->active_epochs);
    for (size_t active = 0; active < curves->active_epochs; active++)
        reader.points[active] = (uint16_t)(active * curves->length / curves->active_epochs);
    struct entry_reader rows =
        entries_open(&process->entries, (struct entry_key){ENTRY_CHANGE, METRIC_ID_HEAP, 0}, last);
    for (int64_t epoch = first; counts_idle && epoch <= last; epoch++)
        note_time(&reader, (size_t)(epoch - first), epoch);
    size_t active = 0, changed = 0;
    for (int64_t epoch = -1; entries_next(&rows); epoch = rows.epoch) {
        changed += rows.epoch != epoch && epoch >= first;
        size_t next = counts_idle ? (size_t)MAX(rows.epoch - first, 0)
                                  : pass_turnover(&reader, changed, rows.epoch);
        if (next > active && next < curves->active_epochs) {
            settle(&reader, active);
            active = next;
        }
        gather(&reader, &rows, groups + process->first_site);
        note_time(&reader, active, CLAMP(rows.epoch, first, last));
    }
    settle(&reader, active);
    pass_turnover(&reader, changed + 1, INT64_MAX);
    entries_close(&rows);
    for (size_t group = 0; group < group_count; group++)
        if (curves->by_group[group])
            hold(&reader, curves->by_group[group], reader.last_active[group],
                 curves->active_epochs);
    array_free(&reader.changed);
    array_free(&reader.turnover);
    g_free(reader.is_changed);
    g_free(reader.change);
    g_free(reader.last_active);
    g_free(reader.points);
}

void curves_free(struct curves *curves) {
    for (size_t i = 0; i < curves->group_count; i++)
        g_free(curves->by_group[i]);
    g_free(curves->by_group);
}

size_t curves_point_at(const struct curves *curves, int64_t time_ns) {
    size_t point = 0;
    while (point + 1 < curves->length && curves->end_ns[point] < time_ns)
        point++;
    return point;
}
