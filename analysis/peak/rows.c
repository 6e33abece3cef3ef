#include "analysis/peak/rows.h"

#include "analysis/leaks/doubts.h"
#include "analysis/select/amounts.h"
#include "analysis/select/moments.h"
#include "base/setting.h"
#include "base/text.h"

#include <inttypes.h>

/* From this tick on, a row's bytes and their bound are higher by so much. */
struct rise {
    uint32_t row;
    size_t tick;
    int64_t bytes, bound_bytes;
};

/* A row's sites in one process. Only a label's row can have several parts. */
struct part {
    uint32_t row, site_count;
    struct moment level; /* that its rises so far add up to */
};

struct builder {
    const struct selection *selection;
    const struct profile *profile;
    const char *key;
    peak_row_array *rows;
    TABLE(struct scope) scopes; /* by row; a process's row has its index as the thread */
    id_array part_counts;       /* by row */
    uint32_t *part_by_site;
    size_t *first_parts; /* by process, with one more for the end */
    ARRAY(struct part) parts;
    ARRAY(struct part_peak) part_peaks;
    ARRAY(struct rise) rises;
    size_t index; /* of the process being read */
};

/* False if the context does not have the label. Of two values of one key, the later counts. */
static bool scope_of(const struct builder *builder, const struct context *context,
                     struct scope *scope) {
    const struct profile *profile = builder->profile;
    *scope = (struct scope){.thread = context->thread};
    if (g_str_equal(builder->key, EACH_THREAD))
        return true;
    for (uint32_t id = context->labels; id; id = profile->labels.items[id].parent) {
        const struct label *label = &profile->labels.items[id];
        if (g_str_equal(profile_name(profile, label->key), builder->key)) {
            *scope = (struct scope){SCOPE_LABEL, label->key, label->value};
            return true;
        }
    }
    return false;
}

static bool is_by_process(const struct builder *builder) {
    return g_str_equal(builder->key, EACH_PROCESS);
}

static char *name_of(const struct builder *builder, struct scope scope) {
    const struct profile *profile = builder->profile;
    if (scope.thread == SCOPE_LABEL)
        return g_strdup(profile_name(profile, scope.value));
    if (!is_by_process(builder))
        return profile_thread_label(profile, scope.thread);
    const struct process *process = profile->processes.items[scope.thread];
    return process->pid ? g_strdup_printf("%" PRId64, process->pid)
                        : g_strdup(text_basename(process->path));
}

/* The part of the current process that has this scope, by the process's numbering. */
static uint32_t part_for(struct builder *builder, struct scope scope, id_array *last_parts) {
    uint32_t row = table_intern(&builder->scopes, &scope);
    if (row >= builder->rows->count) {
        array_push(builder->rows, (struct peak_row){.name = name_of(builder, scope)});
        array_push(&builder->part_counts, 0);
    }
    while (last_parts->count <= row)
        array_push(last_parts, NO_PART);
    size_t first = builder->first_parts[builder->index];
    if (last_parts->items[row] == NO_PART || last_parts->items[row] < first) {
        last_parts->items[row] = (uint32_t)builder->parts.count;
        builder->part_counts.items[row]++;
        array_push(&builder->parts, (struct part){.row = row});
        array_push(&builder->part_peaks, (struct part_peak){.scope = scope});
    }
    return last_parts->items[row] - (uint32_t)first;
}

static void divide_sites(struct builder *builder) {
    const struct profile *profile = builder->profile;
    const struct filter *filter = &builder->selection->filter;
    id_array last_parts = {0}; /* by row */
    for (builder->index = 0; builder->index < profile->processes.count; builder->index++) {
        const struct process *process = profile->processes.items[builder->index];
        size_t first = builder->first_parts[builder->index];
        bool is_chosen = filter_has_process(filter, builder->index);
        uint32_t context = UINT32_MAX, part = NO_PART;
        if (is_chosen && is_by_process(builder)) /* also one that allocated nothing */
            part =
                part_for(builder, (struct scope){.thread = (uint32_t)builder->index}, &last_parts);
        for (uint32_t site = process->first_site; site < process->first_site + process->site_count;
             site++) {
            builder->part_by_site[site] = NO_PART;
            if (!is_chosen || !filter_has_site(filter, site) || profile_is_path(profile, site))
                continue;
            if (!is_by_process(builder) && profile->sites.items[site].context != context) {
                struct scope scope;
                context = profile->sites.items[site].context;
                part = scope_of(builder, profile_context(profile, site), &scope)
                           ? part_for(builder, scope, &last_parts)
                           : NO_PART;
            }
            builder->part_by_site[site] = part;
            if (part != NO_PART)
                builder->parts.items[first + part].site_count++;
        }
        builder->first_parts[builder->index + 1] = builder->parts.count;
    }
    array_free(&last_parts);
}

static void set_level(struct builder *builder, struct part *part, size_t tick,
                      struct moment level) {
    struct rise rise = {part->row, tick, level.bytes - part->level.bytes,
                        level.bound_bytes - part->level.bound_bytes};
    if (rise.bytes || rise.bound_bytes)
        array_push(&builder->rises, rise);
    part->level = level;
}

static size_t first_tick_of(const struct process *process, size_t epoch) {
    return epoch ? process->end_ticks.items[epoch - 1] + 1 : process->first_tick;
}

static void note_epoch(void *context, uint32_t id, int64_t epoch, struct moment highest,
                       struct moment after) {
    struct builder *builder = context;
    const struct process *process = builder->profile->processes.items[builder->index];
    struct part *part = &builder->parts.items[builder->first_parts[builder->index] + id];
    set_level(builder, part, first_tick_of(process, (size_t)epoch), highest);
    set_level(builder, part, first_tick_of(process, (size_t)epoch + 1), after);
}

static void read_whole(struct builder *builder, const struct process *process, struct part *part) {
    for (size_t epoch = 0; epoch < process->epochs.count; epoch++) {
        int64_t bytes =
            process->traces_heap ? process->epochs.items[epoch].peak_bytes : process->peak_bytes;
        set_level(builder, part, first_tick_of(process, epoch),
                  (struct moment){.bytes = bytes, .bound_bytes = bytes});
    }
}

/* Without allocation events, all that is known is each site's share of the process's peak. */
static void read_shares(struct builder *builder, const struct process *process, struct part *parts,
                        size_t count) {
    g_autofree int64_t *sums = memory_new(int64_t, count);
    struct entry_key key = {ENTRY_TOTAL, process_metric_id(process, builder->selection->metric),
                            NO_EPOCH};
    struct entry_reader rows = entries_open(&process->entries, key, 0);
    while (entries_next(&rows)) {
        for (size_t i = 0; i < rows.count; i++) {
            uint32_t part = builder->part_by_site[process->first_site + rows.items[i].site];
            if (part != NO_PART)
                sums[part] += rows.items[i].amount.value;
        }
    }
    entries_close(&rows);
    for (size_t i = 0; i < count; i++)
        set_level(
            builder, &parts[i], process->first_tick,
            (struct moment){.bytes = sums[i], .bound_bytes = MAX(sums[i], process->peak_bytes)});
}

/* Whether the scopes' peaks are the whole answer, so that the timeline need not be read. */
static bool are_settled(const struct builder *builder, const struct part *parts,
                        const struct part_peak *peaks, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!peaks[i].is_known || peaks[i].bytes != peaks[i].scope_bytes ||
            builder->part_counts.items[parts[i].row] > 1)
            return false;
    return !selection_is_ranged(builder->selection);
}

static void read_parts(struct builder *builder, const struct process *process, struct part *parts,
                       size_t count) {
    struct part_peak *peaks = &builder->part_peaks.items[parts - builder->parts.items];
    const uint32_t *part_by_site = builder->part_by_site + process->first_site;
    if (is_by_process(builder))
        *peaks = scopes_enclosing_peak(builder->profile, process, part_by_site);
    else
        scopes_read_peaks(builder->profile, process, part_by_site, peaks, count);
    bool is_settled = are_settled(builder, parts, peaks, count);
    bool has_highs = facts_int(process->facts, FACT_HIGH_SLACK_BYTES) >= 0;
    for (size_t i = 0; i < count; i++) {
        if (is_settled)
            set_level(builder, &parts[i], process->first_tick,
                      (struct moment){.bytes = peaks[i].bytes, .bound_bytes = peaks[i].bytes});
        else if (!has_highs) /* it may have come and gone before its first entry */
            set_level(builder, &parts[i], process->first_tick,
                      (struct moment){.bound_bytes = process->peak_bytes});
    }
    if (!is_settled)
        moments_scan(&(struct moment_scan){.process = process,
                                           .part_by_site = part_by_site,
                                           .parts = peaks,
                                           .part_count = count,
                                           .visit = note_epoch,
                                           .context = builder});
}

static void read_process(struct builder *builder) {
    const struct process *process = builder->profile->processes.items[builder->index];
    size_t first = builder->first_parts[builder->index];
    size_t count = builder->first_parts[builder->index + 1] - first;
    if (!builder->parts.items || count == 0 || selection_lacks(builder->selection, builder->index))
        return;
    struct part *parts = &builder->parts.items[first];
    uint32_t paths = 0;
    for (uint32_t site = 0; site < process->site_count; site++)
        paths += profile_is_path(builder->profile, process->first_site + site);
    if (parts->site_count + paths == process->site_count)
        read_whole(builder, process, parts);
    else if (process->traces_heap)
        read_parts(builder, process, parts, count);
    else
        read_shares(builder, process, parts, count);
    for (size_t i = 0; i < count; i++)
        set_level(builder, &parts[i], array_last(&process->end_ticks) + 1, (struct moment){0});
}

static int by_row_and_tick(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct rise *a = left, *b = right;
    return a->row != b->row ? ORDER(a->row, b->row) : ORDER(a->tick, b->tick);
}

/* Every row's rises end at zero, so one running sum serves them all. */
static void find_highest(struct builder *builder) {
    struct range range = builder->selection->range;
    array_sort(&builder->rises, by_row_and_tick, NULL);
    int64_t bytes = 0, bound_bytes = 0;
    for (size_t i = 0; i + 1 < builder->rises.count; i++) {
        const struct rise *rise = &builder->rises.items[i], *next = rise + 1;
        bytes += rise->bytes;
        bound_bytes += rise->bound_bytes;
        if (next->tick <= MAX(rise->tick, range.first) || rise->tick > range.last)
            continue;
        struct peak_row *row = &builder->rows->items[rise->row];
        row->peak_bytes = MAX(row->peak_bytes, bytes);
        row->bound_bytes = MAX(row->bound_bytes, bound_bytes);
    }
}

static void add_leaks(struct builder *builder) {
    const struct profile *profile = builder->profile;
    struct selection left = *builder->selection;
    left.metric = profile_metric(profile, METRIC_LEAKS);
    g_autofree struct amount *amounts = left.metric ? selection_amounts(&left) : NULL;
    for (size_t i = 0; amounts && i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        for (uint32_t site = process->first_site; site < process->first_site + process->site_count;
             site++) {
            uint32_t part = builder->part_by_site[site];
            if (part != NO_PART && builder->parts.items)
                builder->rows->items[builder->parts.items[builder->first_parts[i] + part].row]
                    .leaked_bytes += amounts[site].value;
        }
    }
}

/* If the captures are known to lack some of the run, the label may be there: that is a doubt. */
static bool check_key(const struct selection *selection, const char *key, struct error *err) {
    const struct profile *profile = selection->profile;
    if (g_str_equal(key, EACH_PROCESS) || g_str_equal(key, EACH_THREAD))
        return true;
    TABLE(uint32_t) keys = {0};
    g_autoptr(GString) known = g_string_new(EACH_PROCESS ", " EACH_THREAD);
    bool found = false;
    for (size_t id = 1; id < profile->labels.count && !found; id++) {
        uint32_t name = profile->labels.items[id].key;
        size_t before = keys.count;
        if (table_intern(&keys, &name) == before)
            g_string_append_printf(known, ", %s", profile_name(profile, name));
        found = g_str_equal(profile_name(profile, name), key);
    }
    table_free(&keys);
    if (found || doubts_find((struct question){selection, .claim = CLAIM_COVERAGE}).kind)
        return true;
    if (facts_int(profile->processes.items[0]->facts, FACT_UNRECORDED_COMMANDS))
        g_string_append_printf(known, ". If a child has it, record with %s and read with %s",
                               setting_name(SETTING_FOLLOW_FORK), setting_name(SETTING_WORKERS));
    return error_set(err, "%s %s: %s has no such label; choose from %s", setting_name(SETTING_EACH),
                     key, profile->processes.items[0]->file, known->str);
}

static int highest_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct peak_row *a = left, *b = right;
    return a->peak_bytes != b->peak_bytes ? ORDER(b->peak_bytes, a->peak_bytes)
                                          : strcmp(a->name, b->name);
}

bool peak_rows_build(peak_row_array *rows, const struct selection *selection, const char *key,
                     struct error *err) {
    const struct profile *profile = selection->profile;
    *rows = (peak_row_array){0};
    if (!check_key(selection, key, err))
        return false;
    struct builder builder = {.selection = selection,
                              .profile = profile,
                              .key = key,
                              .rows = rows,
                              .part_by_site = memory_new(uint32_t, profile->sites.count),
                              .first_parts = memory_new(size_t, profile->processes.count + 1)};
    divide_sites(&builder);
    for (builder.index = 0; builder.index < profile->processes.count; builder.index++)
        read_process(&builder);
    find_highest(&builder);
    add_leaks(&builder);
    array_sort(rows, highest_first, NULL);
    table_free(&builder.scopes);
    array_free(&builder.part_counts);
    array_free(&builder.parts);
    array_free(&builder.part_peaks);
    array_free(&builder.rises);
    g_free(builder.part_by_site);
    g_free(builder.first_parts);
    return true;
}

void peak_rows_free(peak_row_array *rows) {
    for (size_t i = 0; i < rows->count; i++)
        g_free(rows->items[i].name);
    array_free(rows);
}
