#include "analysis/leaks/doubts.h"

#include "analysis/leaks/curves.h"
#include "analysis/leaks/lost_census.h"
#include "analysis/leaks/noise.h"
#include "analysis/leaks/resident.h"
#include "analysis/leaks/workers.h"
#include "analysis/select/amounts.h"
#include "base/quantity.h"

/* A shorter run is mostly start-up. */
#define LEAST_DURATION_NS (400 * NS_PER_MS)

enum {
    GATES = CLAIM_GROWTH | CLAIM_TOTAL | CLAIM_BASELINE | CLAIM_LOST,
    TRENDS = CLAIM_VERDICTS | CLAIM_GROWTH,
    OWN_FIGURES = TRENDS | CLAIM_TOTAL | CLAIM_LOST,
    ALL_FIGURES = OWN_FIGURES | CLAIM_BASELINE,
    ALL_CLAIMS = ALL_FIGURES | CLAIM_COVERAGE,
};

/* A test may fill in the doubt's detail and amount. One that is made of each chosen process finds
 * that process in the doubt. */
typedef bool reason_test(const struct question *question, struct doubt *doubt);

static bool lacks_metric(const struct question *question, struct doubt *doubt) {
    const struct metric *metric = question->selection->metric;
    return !metric || process_metric_id(doubt->process, metric) < 0;
}

static bool is_incomplete(const struct question *question, struct doubt *doubt) {
    (void)question;
    return doubt->process->ending != ENDING_COMPLETE;
}

/* Whoever chooses processes asks about those alone, and not about their workers. */
static bool covers_workers(const struct question *question) {
    return !question->selection->filter.processes;
}

/* In a complete capture, the gaps are processes that the recorder did not follow. */
static bool has_gap(const struct question *question, struct doubt *doubt) {
    doubt->detail = facts_text(doubt->process->facts, FACT_GAP);
    return *doubt->detail && (covers_workers(question) || is_incomplete(question, doubt));
}

static bool has_unread_workers(const struct question *question, struct doubt *doubt) {
    doubt->amount = doubt->process->unread_children;
    return covers_workers(question) && doubt->amount > 0;
}

static bool has_missing_workers(const struct question *question, struct doubt *doubt) {
    doubt->amount = workers_missing(question->selection->profile);
    return covers_workers(question) && doubt->amount > 0;
}

static bool is_launcher(const struct question *question, struct doubt *doubt) {
    return covers_workers(question) && workers_did_all_the_work(doubt->process);
}

static bool has_spawned_workers(const struct question *question, struct doubt *doubt) {
    doubt->detail = workers_untraced(question->selection->profile, WORKERS_SPAWNED);
    return covers_workers(question) && doubt->detail;
}

static bool has_forked_workers(const struct question *question, struct doubt *doubt) {
    doubt->detail = workers_untraced(question->selection->profile, WORKERS_FORKED);
    return covers_workers(question) && doubt->detail;
}

/* One process that allocates nothing is no fault, if another does. */
static bool is_empty(const struct question *question, struct doubt *doubt) {
    (void)doubt;
    const struct selection *selection = question->selection;
    for (size_t i = 0; i < selection->profile->processes.count; i++) {
        const struct process *process = selection->profile->processes.items[i];
        bool counts_allocations = process->traces_heap && !process->states_heap &&
                                  selection->metric &&
                                  selection->metric->timeline != TIMELINE_SAMPLES;
        if (counts_allocations ? facts_int(process->facts, FACT_ALLOCATIONS) : process->site_count)
            return false;
    }
    return true;
}

static bool has_unmatched_focus(const struct question *question, struct doubt *doubt) {
    doubt->detail = question->selection->filter.unmatched_focus;
    return doubt->detail != NULL;
}

static bool selects_nothing(const struct question *question, struct doubt *doubt) {
    (void)doubt;
    const struct selection *selection = question->selection;
    for (size_t site = 0; site < selection->profile->sites.count; site++)
        if (filter_has_site(&selection->filter, site) &&
            profile_is_path(selection->profile, site) ==
                (selection->metric && selection->metric->is_by_path))
            return false;
    return true;
}

static bool is_aggregated(const struct question *question, struct doubt *doubt) {
    (void)question;
    return facts_int(doubt->process->facts, FACT_AGGREGATED) != 0;
}

static bool lacks_timeline(const struct question *question, struct doubt *doubt) {
    (void)question;
    return !doubt->process->traces_heap;
}

/* A worker may be brief, and so may a parent whose daemon goes on. */
static bool is_too_short(const struct question *question, struct doubt *doubt) {
    if (doubt->process->duration_ns >= LEAST_DURATION_NS || doubt->process->is_fork_child ||
        doubt->process->states_heap)
        return false;
    const struct selection *selection = question->selection;
    g_autofree char *prefix =
        g_strconcat(facts_text(doubt->process->facts, FACT_CAPTURE_NAME), ".", NULL);
    for (size_t i = 0; i < selection->profile->processes.count; i++) {
        const struct process *other = selection->profile->processes.items[i];
        if (other->is_fork_child && other->duration_ns >= LEAST_DURATION_NS &&
            filter_has_process(&selection->filter, i) &&
            g_str_has_prefix(facts_text(other->facts, FACT_CAPTURE_NAME), prefix))
            return false;
    }
    return true;
}

bool doubts_allow_verdicts(const struct selection *selection, const struct process *process) {
    size_t epochs = ticks_epoch(process, selection->range.last + 1) -
                    ticks_epoch(process, selection->range.first);
    if (process->states_heap) /* whoever takes dumps chooses when, and their clock may be no time */
        return epochs >= NOISE_LEAST_EPOCHS;
    return process->traces_heap && epochs >= CURVE_LEAST_EPOCHS &&
           process->duration_ns >= LEAST_DURATION_NS;
}

static bool has_few_dumps(const struct question *question, struct doubt *doubt) {
    doubt->amount = NOISE_LEAST_EPOCHS;
    return doubt->process->states_heap &&
           !doubts_allow_verdicts(question->selection, doubt->process);
}

static bool has_few_snapshots(const struct question *question, struct doubt *doubt) {
    (void)doubt;
    const struct selection *selection = question->selection;
    for (size_t i = 0; i < selection->profile->processes.count; i++)
        if (filter_has_process(&selection->filter, i) &&
            doubts_allow_verdicts(selection, selection->profile->processes.items[i]))
            return false;
    return true;
}

static bool lacks_census(const struct question *question, struct doubt *doubt) {
    return !lost_census(question->selection, doubt->process);
}

/* Whoever ends the range early asks about the census before that. */
static bool lacks_last_census(const struct question *question, struct doubt *doubt) {
    const struct selection *selection = question->selection;
    return selection->range.last >= array_last(&doubt->process->end_ticks) &&
           !(lost_census(selection, doubt->process)->flags & CENSUS_AT_EXIT);
}

static bool is_window(const struct question *question, struct doubt *doubt) {
    (void)question;
    return facts_int(doubt->process->facts, FACT_STARTS_LATE) ||
           facts_int(doubt->process->facts, FACT_ENDS_EARLY);
}

/* In a change, the earlier peak is as uncertain, so only a wider uncertainty counts. */
static bool has_inexact_peak(const struct question *question, struct doubt *doubt) {
    const struct metric *metric = question->selection->metric;
    if (metric->rule != RULE_PEAK)
        return false;
    doubt->amount = question->peak_uncertainty ? *question->peak_uncertainty
                                               : selection_peak_uncertainty(question->selection);
    int64_t shared = question->subtracted ? selection_peak_uncertainty(question->subtracted) : 0;
    return doubt->amount - shared > MAX(question->margin_bytes, 0);
}

/* The processes' unseen bytes add up, and the one with most is named. */
static bool has_unseen_memory(const struct question *question, struct doubt *doubt) {
    const struct selection *selection = question->selection;
    if (!selection->metric || !g_str_equal(selection->metric->unit, "bytes"))
        return false;
    int64_t margin = MAX(question->margin_bytes, 0);
    for (size_t i = 0; i < selection->profile->processes.count; i++) {
        int64_t unseen =
            filter_has_process(&selection->filter, i) ? resident_unseen_growth(selection, i) : 0;
        margin = MAX(margin - unseen, -1);
        if (unseen > doubt->amount) {
            doubt->process = selection->profile->processes.items[i];
            doubt->amount = unseen;
        }
    }
    return margin < 0;
}

/* In the order of their kinds, so that a cause is named before its symptom. */
static const struct reason {
    reason_test *applies;
    unsigned claims; /* those that it spoils */
    bool by_process;
} reasons[DOUBT_KINDS] = {
    [DOUBT_NO_METRIC] = {lacks_metric, GATES, .by_process = true},
    [DOUBT_GAP] = {has_gap, ALL_CLAIMS, .by_process = true},
    [DOUBT_INCOMPLETE] = {is_incomplete, GATES, .by_process = true},
    [DOUBT_UNREAD_WORKERS] = {has_unread_workers, ALL_CLAIMS, .by_process = true},
    [DOUBT_MISSING_WORKERS] = {has_missing_workers, ALL_CLAIMS, .by_process = false},
    [DOUBT_LAUNCHER] = {is_launcher, ALL_CLAIMS, .by_process = true},
    [DOUBT_SPAWNED_WORKERS] = {has_spawned_workers, ALL_CLAIMS, .by_process = false},
    [DOUBT_FORKED_WORKERS] = {has_forked_workers, ALL_CLAIMS, .by_process = false},
    [DOUBT_EMPTY] = {is_empty, ALL_CLAIMS, .by_process = false},
    /* Code may be new since the baseline. */
    [DOUBT_UNMATCHED_FOCUS] = {has_unmatched_focus, OWN_FIGURES, .by_process = false},
    [DOUBT_NOTHING_SELECTED] = {selects_nothing, OWN_FIGURES, .by_process = false},
    [DOUBT_AGGREGATED] = {is_aggregated, TRENDS, .by_process = true},
    [DOUBT_NO_TIMELINE] = {lacks_timeline, TRENDS, .by_process = true},
    [DOUBT_TOO_SHORT] = {is_too_short, TRENDS, .by_process = true},
    [DOUBT_FEW_DUMPS] = {has_few_dumps, TRENDS, .by_process = true},
    [DOUBT_FEW_SNAPSHOTS] = {has_few_snapshots, TRENDS, .by_process = false},
    [DOUBT_NO_CENSUS] = {lacks_census, CLAIM_LOST, .by_process = true},
    [DOUBT_EARLY_CENSUS] = {lacks_last_census, CLAIM_LOST, .by_process = true},
    [DOUBT_WINDOW] = {is_window, CLAIM_TOTAL, .by_process = true},
    [DOUBT_INEXACT_PEAK] = {has_inexact_peak, CLAIM_TOTAL, .by_process = false},
    [DOUBT_UNSEEN_MEMORY] = {has_unseen_memory, ALL_FIGURES, .by_process = false},
};

struct doubt doubts_find(struct question question) {
    const struct profile *profile = question.selection->profile;
    for (enum doubt_kind kind = DOUBT_NONE + 1; kind < DOUBT_KINDS; kind++) {
        const struct reason *reason = &reasons[kind];
        size_t tests = reason->by_process ? profile->processes.count : 1;
        for (size_t i = 0; reason->claims & question.claim && i < tests; i++) {
            /* A damaged or missing end in any capture leaves the common timeline in doubt. */
            bool chosen = !reason->by_process || kind == DOUBT_INCOMPLETE ||
                          filter_has_process(&question.selection->filter, i);
            struct doubt doubt = {
                .kind = kind, .process = reason->by_process ? profile->processes.items[i] : NULL};
            if (chosen && reason->applies(&question, &doubt))
                return doubt;
        }
    }
    return (struct doubt){0};
}
