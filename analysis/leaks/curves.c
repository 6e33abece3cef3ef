#include "analysis/leaks/curves.h"

#include "analysis/leaks/turnover.h"
#include "model/sampled.h"

/* A group's curve at its latest point. Curves are large and far apart; these are side by side. */
struct head {
    struct amount held, change;
    struct point open; /* the point at `point`, so far */
    int64_t most, fell_ns, fell_to;
    uint16_t point;
    bool is_changed, has_begun;
};

struct reader {
    struct curves *curves;
    const uint32_t *parents;
    struct head *heads;
    uint32_t *changed; /* groups that changed in the current epoch */
    size_t changed_count;
    uint16_t *points; /* by active epoch */
    const struct process *process;
    id_array turnover;
    size_t passed; /* of those */
};

static struct point level(struct amount held) {
    return (struct point){held.value, held.value, held.count};
}

/* Writes the open point, and level ones up to before `end`. */
static void close_points(struct curve *curve, const struct head *head, size_t end) {
    curve->points[head->point] = head->open;
    for (size_t point = head->point + 1U; point < end; point++)
        curve->points[point] = level(head->held);
}

static void open_point(struct reader *reader, uint32_t group, size_t active) {
    struct head *head = &reader->heads[group];
    uint16_t point = reader->points[active];
    if (!head->has_begun)
        reader->curves->by_group[group] = memory_new(struct curve, 1);
    close_points(reader->curves->by_group[group], head, point);
    bool is_first = active == 0 || reader->points[active - 1] != point;
    head->open = is_first ? (struct point){INT64_MAX, INT64_MIN, 0} : level(head->held);
    head->point = point;
    head->has_begun = true;
}

static void note_fall(struct head *head, int64_t time_ns) {
    enum { NOTABLE_SHARE = 20 }; /* of the most that it held; less is the churn of other work */
    int64_t held = head->held.value, from = MAX(head->fell_to, held);
    head->most = MAX(head->most, held);
    int64_t fell = -(int64_t)(from - held > head->most / NOTABLE_SHARE); /* a branch would miss */
    head->fell_ns += (time_ns - head->fell_ns) & fell;
    head->fell_to = from + ((held - from) & fell);
}

/* Applies the changes gathered so far, as of the end of the active epoch `active`. */
static void settle(struct reader *reader, size_t active) {
    uint16_t point = reader->points[active];
    int64_t time_ns = reader->curves->end_ns[point];
    for (size_t i = 0; i < reader->changed_count; i++) {
        struct head *head = &reader->heads[reader->changed[i]];
        if (head->point != point || !head->has_begun)
            open_point(reader, reader->changed[i], active);
        amount_add(&head->held, head->change);
        struct point *open = &head->open;
        open->blocks +=
            (head->held.count - open->blocks) & -(int64_t)(head->held.value <= open->low);
        open->low = MIN(open->low, head->held.value);
        open->high = MAX(open->high, head->held.value);
        note_fall(head, time_ns);
        head->change = (struct amount){0};
        head->is_changed = false;
    }
    reader->changed_count = 0;
}

static ALWAYS_INLINE void add_change(struct reader *reader, uint32_t group, struct amount amount) {
    struct head *head = &reader->heads[group];
    reader->changed[reader->changed_count] = group;
    reader->changed_count += !head->is_changed;
    head->is_changed = true;
    amount_add(&head->change, amount);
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

static void finish(struct curve *curve, const struct head *head, size_t length) {
    close_points(curve, head, length);
    curve->held = head->held;
    curve->most = head->most;
    curve->fell_ns = head->fell_ns;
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

/* By epoch from `first`: its place among the active ones, of which there are then *count. A busy
 * program may go without a pick for a while, so in a sample only a long silence is idle. */
static size_t *place_epochs(const struct process *process, int64_t first, int64_t last,
                            size_t *count) {
    enum { SILENCE_SHARE = 20 }; /* of the run */
    size_t *places = memory_new(size_t, (size_t)(last + 1 - first));
    const struct epoch *epochs = process->epochs.items;
    int64_t silence = 0, most_silence = MAX((last + 1 - first) / SILENCE_SHARE, 1);
    *count = 0;
    for (int64_t at = first; at <= last; at++) {
        bool is_busy = epochs[at].peak_bytes != epochs[at].heap_bytes ||
                       (at && epochs[at].heap_bytes != epochs[at - 1].heap_bytes);
        silence = is_busy ? 0 : silence + 1;
        *count += silence <= most_silence;
        places[at - first] = *count - 1;
    }
    return places;
}

/* The epochs that only show a block in flight: the heap moves, and is back at the next snapshot. */
static size_t count_flickers(const struct epoch *epochs, int64_t first, int64_t last) {
    size_t count = 0;
    for (int64_t i = first + 1; i < last; i++) {
        if (epochs[i].heap_bytes != epochs[i - 1].heap_bytes &&
            epochs[i + 1].heap_bytes == epochs[i - 1].heap_bytes) {
            count += 2;
            i++;
        }
    }
    return count;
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
    int64_t sample_bytes = process_sample_bytes(process);
    size_t *places = sample_bytes && first <= last
                         ? place_epochs(process, first, last, &curves->active_epochs)
                         : NULL;
    size_t flickers = sample_bytes ? 0 : count_flickers(process->epochs.items, first, last);
    if (curves->active_epochs < CURVE_LEAST_EPOCHS + flickers) { /* idle time counts too */
        curves->active_epochs = (size_t)(last + 1 - first);
        places = g_renew(size_t, places, curves->active_epochs);
        for (size_t i = 0; i < curves->active_epochs; i++)
            places[i] = i;
    }
    id_array turnover = places ? (id_array){0} : turnover_epochs(process, first, last);
    curves->active_epochs += turnover.count;
    curves->length = MIN(curves->active_epochs, CURVE_POINTS);
    if (curves->length == 0) {
        g_free(places);
        return;
    }
    struct reader reader = {.curves = curves,
                            .parents = parents,
                            .heads = memory_new(struct head, group_count),
                            .changed = memory_new(uint32_t, group_count + 1),
                            .process = process,
                            .turnover = turnover};
    reader.points = memory_new(uint16_t, curves->active_epochs);
    for (size_t active = 0; active < curves->active_epochs; active++)
        reader.points[active] = (uint16_t)(active * curves->length / curves->active_epochs);
    struct entry_reader rows =
        entries_open(&process->entries, (struct entry_key){ENTRY_CHANGE, METRIC_ID_HEAP, 0}, last);
    for (int64_t epoch = first; places && epoch <= last; epoch++)
        note_time(&reader, places[epoch - first], epoch);
    size_t active = 0, changed = 0;
    for (int64_t epoch = -1; entries_next(&rows); epoch = rows.epoch) {
        changed += rows.epoch != epoch && epoch >= first;
        size_t next = places ? places[CLAMP(rows.epoch, first, last) - first]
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
            finish(curves->by_group[group], &reader.heads[group], curves->length);
    g_free(reader.heads);
    g_free(reader.changed);
    array_free(&reader.turnover);
    g_free(reader.points);
    g_free(places);
    for (size_t i = 0; i < group_count; i++)
        if (curves->by_group[i])
            curves->by_group[i]->sample_bytes = sample_bytes;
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
