#include "analysis/select/peaks.h"

static bool is_narrowed(const struct selection *selection, size_t index) {
    const struct process *process = selection->profile->processes.items[index];
    const bool *sites = selection->filter.sites;
    if (!sites || !filter_has_process(&selection->filter, index))
        return false;
    for (size_t site = process->first_site; site < process->first_site + process->site_count;
         site++)
        if (!sites[site] && !profile_is_path(selection->profile, site))
            return true;
    return false;
}

bool peaks_are_own(const struct selection *selection) {
    for (size_t i = 0; i < selection->profile->processes.count; i++)
        if (is_narrowed(selection, i))
            return true;
    return false;
}

static void keep_moment(void *moments, uint32_t part, int64_t epoch, struct moment highest,
                        struct moment after) {
    (void)part;
    (void)after;
    ((struct moment *)moments)[epoch] = highest;
}

static void find_moments(struct peaks *peaks, size_t index) {
    const struct profile *profile = peaks->selection->profile;
    const struct process *process = profile->processes.items[index];
    g_autofree uint32_t *part_by_site = memory_new(uint32_t, process->site_count);
    for (uint32_t site = 0; site < process->site_count; site++)
        part_by_site[site] =
            peaks->selection->filter.sites[process->first_site + site] ? 0 : NO_PART;
    struct part_peak enclosing = scopes_enclosing_peak(profile, process, part_by_site);
    peaks->scopes[index] = enclosing.scope;
    peaks->moments[index] = memory_new(struct moment, process->epochs.count);
    moments_scan(&(struct moment_scan){.process = process,
                                       .part_by_site = part_by_site,
                                       .parts = &enclosing,
                                       .part_count = 1,
                                       .every_epoch = true,
                                       .visit = keep_moment,
                                       .context = peaks->moments[index]});
}

static void add_moments(struct peaks *peaks, const struct process *process,
                        const struct moment *moments) {
    size_t tick = process->first_tick;
    for (size_t epoch = 0; epoch < process->epochs.count; epoch++) {
        for (; tick <= process->end_ticks.items[epoch]; tick++) {
            peaks->bytes[tick] += moments[epoch].bytes;
            peaks->bound_bytes[tick] += moments[epoch].bound_bytes;
        }
    }
}

void peaks_find(struct peaks *peaks, const struct selection *selection) {
    const struct profile *profile = selection->profile;
    size_t count = profile->processes.count;
    *peaks = (struct peaks){.selection = selection,
                            .moments = memory_new(struct moment *, count),
                            .scopes = memory_new(struct scope, count)};
    g_autofree bool *whole = memory_new(bool, count);
    for (size_t i = 0; i < count; i++) {
        if (profile->processes.items[i]->traces_heap && is_narrowed(selection, i))
            find_moments(peaks, i);
        whole[i] = !peaks->moments[i] && filter_has_process(&selection->filter, i);
    }
    peaks->bytes = ticks_peak_bounds(profile, whole);
    peaks->bound_bytes = g_memdup2(peaks->bytes, profile->ticks.count * sizeof *peaks->bytes);
    for (size_t i = 0; i < count; i++)
        if (peaks->moments[i])
            add_moments(peaks, profile->processes.items[i], peaks->moments[i]);
}

void peaks_free(struct peaks *peaks) {
    for (size_t i = 0; peaks->moments && i < peaks->selection->profile->processes.count; i++)
        g_free(peaks->moments[i]);
    g_free(peaks->moments);
    g_free(peaks->scopes);
    g_free(peaks->bytes);
    g_free(peaks->bound_bytes);
}

size_t peaks_highest(const struct peaks *peaks, struct range range) {
    return ticks_highest(peaks->selection->profile, peaks->bytes, range);
}

static void visit_rows(struct process *process, enum entry_kind kind, int64_t epoch,
                       rise_visitor *visit, void *context) {
    struct entry_reader rows =
        entries_open(&process->entries, (struct entry_key){kind, METRIC_ID_HEAP, epoch}, epoch);
    while (entries_next(&rows))
        for (size_t i = 0; i < rows.count; i++)
            visit(context, process->first_site + rows.items[i].site, rows.items[i].amount);
    entries_close(&rows);
}

struct high_moment {
    uint32_t site;
    struct amount high;
    rise_visitor *visit;
    void *context;
};

static void keep_highest(void *context, uint32_t site, struct amount rise) {
    struct high_moment *moment = context;
    if (site == moment->site && rise.value > moment->high.value)
        moment->high = rise;
}

static void take_away_others(void *context, uint32_t site, struct amount died) {
    struct high_moment *moment = context;
    if (site != moment->site)
        moment->visit(moment->context, site, amount_minus((struct amount){0}, died));
}

struct scope_moment {
    struct scope scope;
    uint32_t first_site;
    rise_visitor *visit;
    void *context;
};

static void add_scope_site(void *context, struct scope scope, int64_t epoch, uint32_t site,
                           struct amount held) {
    (void)epoch;
    struct scope_moment *moment = context;
    if (scope_equal(scope, moment->scope))
        moment->visit(moment->context, moment->first_site + site, held);
}

/* The store has what the sites held then, so the rise is that less all their earlier changes. */
static void visit_scope_rise(const struct profile *profile, struct process *process, int64_t epoch,
                             struct scope_moment moment) {
    struct entry_reader rows = entries_open(
        &process->entries, (struct entry_key){ENTRY_CHANGE, METRIC_ID_HEAP, 0}, epoch - 1);
    while (entries_next(&rows))
        for (size_t i = 0; i < rows.count; i++)
            moment.visit(moment.context, process->first_site + rows.items[i].site,
                         amount_minus((struct amount){0}, rows.items[i].amount));
    entries_close(&rows);
    scopes_visit_peaks(profile, process, add_scope_site, &moment);
}

void peaks_visit_rise(const struct peaks *peaks, size_t index, int64_t epoch, rise_visitor *visit,
                      void *context) {
    struct process *process = peaks->selection->profile->processes.items[index];
    struct moment moment =
        peaks->moments[index] ? peaks->moments[index][epoch] : (struct moment){.kind = MOMENT_PEAK};
    if (moment.kind == MOMENT_PEAK || moment.kind == MOMENT_END)
        visit_rows(process, moment.kind == MOMENT_PEAK ? ENTRY_RISE : ENTRY_CHANGE, epoch, visit,
                   context);
    if (moment.kind == MOMENT_SCOPE)
        visit_scope_rise(
            peaks->selection->profile, process, epoch,
            (struct scope_moment){peaks->scopes[index], process->first_site, visit, context});
    if (moment.kind != MOMENT_HIGH)
        return;
    struct high_moment high = {process->first_site + moment.site, {0}, visit, context};
    visit_rows(process, ENTRY_HIGH, epoch, keep_highest, &high);
    visit_rows(process, ENTRY_RISE, epoch, keep_highest, &high);
    visit_rows(process, ENTRY_CHANGE, epoch, keep_highest, &high);
    visit(context, high.site, high.high);
    visit_rows(process, ENTRY_LIFETIME, epoch, take_away_others, &high);
}

size_t peaks_tick(const struct selection *selection, struct range range) {
    struct peaks peaks;
    peaks_find(&peaks, selection);
    size_t tick = peaks_highest(&peaks, range);
    peaks_free(&peaks);
    return tick;
}
