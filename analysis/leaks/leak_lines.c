#include "analysis/leaks/leak_lines.h"

#include "analysis/leaks/chance.h"
#include "analysis/leaks/noise.h"
#include "analysis/leaks/phase.h"
#include "analysis/leaks/spacing.h"
#include "analysis/select/peaks.h"
#include "model/sampled.h"

const char *const leak_lines_metrics[] = {METRIC_LEAKS, METRIC_GO_IN_USE, METRIC_DDTRACE_IN_USE,
                                          NULL};

enum {
    ALWAYS_LISTED = 5,  /* leak lines, so that a small program's report is not empty */
    MOST_CALLERS = 200, /* that are judged apart from their lines; each takes a curve */
};

static struct amount *whole_run(const struct analysis *analysis, const char *metric) {
    struct selection selection = analysis->selection;
    selection.metric = profile_metric(&analysis->profile, metric);
    selection.range = ticks_all(&analysis->profile);
    return selection.metric ? selection_amounts(&selection)
                            : memory_new(struct amount, analysis->profile.sites.count);
}

const struct metric *leak_lines_metric(const struct profile *profile) {
    const struct metric *metric = NULL;
    for (const char *const *name = leak_lines_metrics; *name && !metric; name++)
        metric = profile_metric(profile, *name);
    return metric;
}

static struct amount *amounts_left(const struct analysis *analysis) {
    const struct metric *metric = leak_lines_metric(&analysis->profile);
    return metric ? analysis_amounts(analysis, metric->name)
                  : memory_new(struct amount, analysis->profile.sites.count);
}

static uint32_t owner_of(struct leak_lines *leak_lines, const struct profile *profile,
                         uint32_t site) {
    uint32_t frame = owners_frame(&leak_lines->owners, profile->sites.items[site].stack);
    if (frame != leak_lines->owners.imports && arenas_has_site(leak_lines->owners.classifier, site))
        return leak_lines->arenas;
    return outline_group(leak_lines->owners.classifier, frame, GROUP_LINE);
}

static int64_t sum_in(const struct process *process, const struct amount *by_site) {
    return by_site ? amounts_sum(by_site + process->first_site, process->site_count).value : 0;
}

/* A heap profile states no total of what was left, only what each site has in use. */
static void total_processes(struct leak_lines *leak_lines, const struct profile *profile,
                            const struct amount *peak) {
    leak_lines->by_process = memory_new(struct process_total, profile->processes.count);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        leak_lines->by_process[i] = (struct process_total){
            .left_bytes = process->leaked_bytes ? process->leaked_bytes
                                                : sum_in(process, leak_lines->left_by_site),
            .at_peak = sum_in(process, peak)};
    }
}

static void find_callers(struct leak_lines *leak_lines, const struct profile *profile,
                         const struct amount *peak) {
    g_autofree int64_t *bytes = memory_new(int64_t, profile->sites.count);
    for (size_t site = 0; site < profile->sites.count; site++)
        bytes[site] = MAX(leak_lines->left_by_site[site].value, peak ? peak[site].value : 0);
    callers_find(&leak_lines->callers, &leak_lines->owners, leak_lines->by_site,
                 leak_lines->ranked.count, bytes, MOST_CALLERS);
}

static void pool_sites(struct leak_lines *leak_lines, struct analysis *analysis,
                       struct suppressions *suppressions) {
    const struct profile *profile = &analysis->profile;
    const struct amount *left = leak_lines->left_by_site;
    g_autofree struct amount *peak = analysis_amounts(analysis, METRIC_PEAK);
    g_autofree struct amount *objects = whole_run(analysis, METRIC_OBJECTS);
    g_autofree uint32_t *rules = suppressions_by_stack(suppressions, &profile->catalog);
    leak_lines->peak_bytes = peak ? amounts_sum(peak, profile->sites.count).value : 0;
    leak_lines->peak_tick = peaks_tick(&analysis->selection, analysis->selection.range);
    total_processes(leak_lines, profile, peak);
    TABLE(uint32_t) frames = {0};
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        uint32_t rule = rules[profile->sites.items[site].stack];
        leak_lines->by_site[site] = NO_GROUP;
        if (rule && rule <= suppressions->rules.count) {
            amount_add(&suppressions->rules.items[rule - 1].suppressed, left[site]);
            leak_lines->suppressed_bytes += left[site].value;
        }
        if (rule || !filter_has_site(&analysis->selection.filter, site))
            continue;
        uint32_t frame = owner_of(leak_lines, profile, site);
        leak_lines->by_site[site] = table_intern(&frames, &frame);
        if (frames.count > leak_lines->ranked.count)
            array_push(&leak_lines->ranked,
                       (struct leak_line){.frame = frame, .example_site = site});
        struct leak_line *leak_line = &leak_lines->ranked.items[leak_lines->by_site[site]];
        uint32_t example = leak_line->example_site;
        if (left[site].value > left[example].value ||
            (peak && !left[example].value && peak[site].value > peak[example].value))
            leak_line->example_site = site;
        amount_add(&leak_line->left, left[site]);
        leak_line->at_peak += peak ? peak[site].value : 0;
        leak_line->objects += objects[site].count;
        leak_lines->left_bytes += left[site].value;
    }
    table_free(&frames);
    find_callers(leak_lines, profile, peak);
}

static void merge_judgement(struct leak_line *leak_line, struct judgement found, int64_t most) {
    struct judgement *held = &leak_line->judgement;
    if (held->verdict == VERDICT_GROWING) {
        held->growth_bytes += found.growth_bytes;
        held->bytes_per_second += found.bytes_per_second;
    } else if (found.verdict == VERDICT_GROWING || most > leak_line->deciding_bytes ||
               held->verdict == VERDICT_UNJUDGED) {
        *held = found;
        leak_line->deciding_bytes = most;
    }
}

int64_t spark_add(int64_t spark[SPARK_POINTS], const struct point *points, size_t length) {
    int64_t most = 0;
    for (size_t i = 0; i < SPARK_POINTS; i++) {
        size_t first = i * length / SPARK_POINTS;
        int64_t high = 0;
        for (size_t at = first; at < MAX((i + 1) * length / SPARK_POINTS, first + 1); at++)
            high = MAX(high, points[at].high);
        spark[i] += high;
        most = MAX(most, high);
    }
    return most;
}

/* Snapshots miss a spike that comes and goes between two of them, but the peak is exact. */
static void add_peak(struct curves *curves, const struct analysis *analysis,
                     const struct leak_lines *leak_lines) {
    const struct profile *profile = &analysis->profile;
    size_t point = curves_point_at(curves, profile->ticks.items[leak_lines->peak_tick].end_ns);
    for (size_t i = 0; curves->length && i < leak_lines->ranked.count; i++) {
        int64_t at_peak = leak_lines->ranked.items[i].at_peak;
        if (at_peak && !curves->by_group[i]) {
            curves->by_group[i] = memory_new(struct curve, 1);
            curves->by_group[i]->sample_bytes = profile_sample_bytes(profile);
        }
        if (at_peak)
            curves->by_group[i]->points[point].high =
                MAX(curves->by_group[i]->points[point].high, at_peak);
    }
}

/* One process's curves: the leak lines', and then their callers'. */
struct run {
    const struct curves *curves;
    const struct process *process;
    struct range ticks;
    size_t start;
};

static struct judgement judge_harmless(const struct run *run, const struct curve *curve) {
    return verdict_of_harmless(curve->points, run->curves->end_ns, run->curves->length, run->start,
                               (struct judgement){0});
}

/* As a heap grows, so does a threshold that is a share of it, and lines sink into the pool below.
 * The pool grows only by what is more than all the lines that have vanished. */
static struct judgement judge_pool(const struct run *run, size_t pool, size_t line_count,
                                   struct judgement found) {
    int64_t vanished = 0;
    for (size_t i = 0; i < line_count; i++) {
        const struct curve *curve = run->curves->by_group[i];
        vanished += i != pool && curve && !curve->held.value ? curve->most : 0;
    }
    return found.verdict == VERDICT_GROWING && found.growth_bytes - vanished < GROWTH_LEAST_BYTES
               ? judge_harmless(run, run->curves->by_group[pool])
               : found;
}

/* A second look at a curve that is known only at dumps or snapshots. */
static struct judgement judge_stated(const struct run *run, const struct curve *curve,
                                     struct judgement found) {
    const struct point *points = curve->points + run->start;
    size_t count = run->curves->length - run->start;
    if (found.verdict != VERDICT_GROWING) {
        struct judgement timed = spacing_judge(points, run->curves->end_ns + run->start, count);
        found = timed.verdict == VERDICT_GROWING ? timed : found;
    }
    bool rises = found.verdict == VERDICT_GROWING || found.verdict == VERDICT_CREEPING;
    return rises && !noise_is_exceeded(run->process, points, count) ? judge_harmless(run, curve)
                                                                    : found;
}

static struct judgement judge_curve(const struct run *run, const struct curve *curve) {
    const struct curves *curves = run->curves;
    struct judgement found =
        chance_review(verdict_judge(curve->points, curves->end_ns, curves->length, run->start),
                      curve, run->start, curves->length);
    if (run->process->states_heap)
        found = judge_stated(run, curve, found);
    if ((found.verdict == VERDICT_GROWING || found.verdict == VERDICT_LEVELLED) &&
        phase_has_ended(curve, curves->length, run->process, run->ticks))
        return (struct judgement){VERDICT_LEVELLED, EVIDENCE_PHASE, .since_ns = curve->fell_ns};
    return found;
}

/* A line grows if its own curve does, or else if any of its callers' do. */
static struct judgement judge_line(const struct run *run, const struct callers *callers,
                                   size_t line) {
    const struct curve *whole = run->curves->by_group[line];
    struct judgement found = judge_curve(run, whole), by_caller = {0};
    if (found.verdict == VERDICT_GROWING || whole->most < GROWTH_LEAST_BYTES)
        return found;
    for (size_t i = 0; i < callers->list.count; i++) {
        const struct curve *curve = run->curves->by_group[callers->line_count + i];
        if (callers->list.items[i].line != line || !curve)
            continue;
        struct judgement own = judge_curve(run, curve);
        if (own.verdict != VERDICT_GROWING ||
            caller_displaces(curve, whole, run->start, run->curves->length, own.growth_bytes))
            continue;
        own.growth_bytes += by_caller.growth_bytes;
        own.bytes_per_second += by_caller.bytes_per_second;
        by_caller = own;
    }
    return by_caller.verdict ? by_caller : found;
}

static void judge_process(struct leak_lines *leak_lines, const struct analysis *analysis,
                          uint32_t index) {
    const struct profile *profile = &analysis->profile;
    struct process *process = profile->processes.items[index];
    size_t count = leak_lines->ranked.count;
    struct curves curves;
    g_autofree uint32_t *parents = callers_parents(&leak_lines->callers);
    curves_read(&curves, process, analysis->selection.range, leak_lines->callers.by_site, parents,
                count + leak_lines->callers.list.count);
    if (profile->processes.count == 1)
        add_peak(&curves, analysis, leak_lines);
    bool judged = doubts_allow_verdicts(&analysis->selection, process);
    leak_lines->any_judged = leak_lines->any_judged || judged;
    size_t start = 0;
    for (size_t i = 0; i < count; i++)
        if (leak_lines->ranked.items[i].frame == leak_lines->owners.imports && curves.by_group[i])
            start = verdict_start(curves.by_group[i]->points, curves.length);
    leak_lines->by_process[index].start_point = start;
    const struct run run = {&curves, process, analysis->selection.range, start};

    g_autofree int64_t *left = memory_new(int64_t, count);
    for (size_t site = process->first_site; site < process->first_site + process->site_count;
         site++)
        if (leak_lines->by_site[site] != NO_GROUP)
            left[leak_lines->by_site[site]] += leak_lines->left_by_site[site].value;
    for (size_t i = 0; i < count; i++) {
        struct leak_line *leak_line = &leak_lines->ranked.items[i];
        const struct curve *curve = curves.by_group[i];
        struct judgement found = {0};
        int64_t most = curve ? spark_add(leak_line->spark, curve->points, curves.length) : 0;
        if (curve && leak_line->frame == leak_lines->owners.imports && judged)
            found = (struct judgement){VERDICT_STARTUP, .since_ns = curves.end_ns[start]};
        else if (curve && judged)
            found = judge_line(&run, &leak_lines->callers, i);
        if (g_str_equal(catalog_function(&profile->catalog, leak_line->frame),
                        FUNCTION_BELOW_THRESHOLD))
            found = judge_pool(&run, i, count, found);
        if (found.verdict || (found.evidence && !leak_line->judgement.verdict))
            merge_judgement(leak_line, found, most);
        leak_line->most += most;
        if (profile->processes.count > 1 && (left[i] || found.growth_bytes))
            array_push(&leak_lines->shares,
                       (struct leak_line_share){leak_line->frame, index, left[i], found, most});
    }
    curves_free(&curves);
}

static int compare_ranks(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct leak_line *a = left, *b = right;
    if (a->judgement.growth_bytes != b->judgement.growth_bytes)
        return ORDER(b->judgement.growth_bytes, a->judgement.growth_bytes);
    if (a->left.value != b->left.value)
        return ORDER(b->left.value, a->left.value);
    return a->most != b->most ? ORDER(b->most, a->most) : ORDER(a->frame, b->frame);
}

static void rank(struct leak_lines *leak_lines, const struct profile *profile) {
    g_autofree uint32_t *frames = memory_new(uint32_t, leak_lines->ranked.count);
    uint32_t last_frame = 0;
    size_t kept = 0;
    for (size_t i = 0; i < leak_lines->ranked.count; i++) {
        struct leak_line leak_line = leak_lines->ranked.items[i];
        frames[i] = leak_line.frame;
        last_frame = MAX(last_frame, leak_line.frame);
        leak_line.most = MAX(MAX(leak_line.most, leak_line.at_peak), leak_line.left.value);
        if (leak_line.most || leak_line.objects)
            leak_lines->ranked.items[kept++] = leak_line;
        leak_lines->growing_count += leak_line.judgement.verdict == VERDICT_GROWING;
        leak_lines->growth_bytes += leak_line.judgement.growth_bytes;
    }
    leak_lines->ranked.count = kept;
    array_sort(&leak_lines->ranked, compare_ranks, NULL);
    g_autofree uint32_t *rank_by_frame = memory_new(uint32_t, (size_t)last_frame + 1);
    for (uint32_t i = 0; i < kept; i++)
        rank_by_frame[leak_lines->ranked.items[i].frame] = i + 1;
    for (size_t site = 0; site < profile->sites.count; site++)
        if (leak_lines->by_site[site] != NO_GROUP)
            leak_lines->by_site[site] = rank_by_frame[frames[leak_lines->by_site[site]]] - 1;
}

void leak_lines_pool(struct leak_lines *leak_lines, struct analysis *analysis,
                     struct suppressions *suppressions) {
    const struct profile *profile = &analysis->profile;
    *leak_lines =
        (struct leak_lines){.by_site = memory_new(uint32_t, profile->sites.count),
                            .left_by_site = amounts_left(analysis),
                            .arenas = classifier_placeholder(&analysis->classifier, OWNER_ARENAS)};
    owners_init(&leak_lines->owners, &analysis->classifier);
    pool_sites(leak_lines, analysis, suppressions);
}

void leak_lines_judge(struct leak_lines *leak_lines, const struct analysis *analysis) {
    const struct profile *profile = &analysis->profile;
    for (uint32_t i = 0; i < profile->processes.count; i++)
        if (filter_has_process(&analysis->selection.filter, i))
            judge_process(leak_lines, analysis, i);
    struct selection left = analysis->selection;
    left.metric = leak_lines_metric(profile);
    leak_lines->doubt = doubts_find((struct question){&left, .claim = CLAIM_VERDICTS});
    callers_free(&leak_lines->callers);
    rank(leak_lines, profile);
}

void leak_lines_free(struct leak_lines *leak_lines) {
    array_free(&leak_lines->ranked);
    array_free(&leak_lines->shares);
    g_free(leak_lines->by_site);
    g_free(leak_lines->by_process);
    g_free(leak_lines->left_by_site);
    callers_free(&leak_lines->callers);
    owners_free(&leak_lines->owners);
    *leak_lines = (struct leak_lines){0};
}

bool leak_line_is_notable(const struct leak_lines *leak_lines, size_t rank) {
    return rank < MAX(leak_lines->growing_count, ALWAYS_LISTED) ||
           leak_lines->ranked.items[rank].most >= GROWTH_LEAST_BYTES;
}

const struct leak_line *leak_lines_largest_at_peak(const struct leak_lines *leak_lines) {
    const struct leak_line *largest = NULL;
    for (size_t i = 0; i < leak_lines->ranked.count; i++)
        if (leak_lines->ranked.items[i].at_peak > (largest ? largest->at_peak : 0))
            largest = &leak_lines->ranked.items[i];
    return largest;
}
