#include "analysis/leaks/suspects.h"

#include "analysis/leaks/phase.h"
#include "analysis/select/peaks.h"

const char *const suspects_metrics[] = {METRIC_LEAKS, "inuse_space", "heap-space", NULL};

/* pymalloc takes arenas of one size from mmap, and an arena is charged to whoever needed it first,
 * whatever fills it later. */
static bool is_arena(const struct profile *profile, uint32_t site, struct amount amount) {
    const struct context *context = profile_context(profile, site);
    if (context->allocator != ALLOCATOR_MMAP || amount.count == 0)
        return false;
    const fact_list *facts =
        profile->processes.items[profile->threads.items[context->thread].process]->facts;
    return g_str_has_prefix(facts_text(facts, FACT_PYTHON_ALLOCATOR), "pymalloc") &&
           !facts_int(facts, FACT_PYMALLOC_TRACED) &&
           (amount.value == amount.count << 20 || amount.value == amount.count << 18);
}

static struct amount *whole_run(const struct analysis *analysis, const char *metric) {
    struct selection selection = analysis->selection;
    selection.metric = profile_metric(&analysis->profile, metric);
    selection.range = ticks_all(&analysis->profile);
    return selection.metric ? selection_amounts(&selection)
                            : memory_new(struct amount, analysis->profile.sites.count);
}

const struct metric *suspects_metric(const struct profile *profile) {
    const struct metric *metric = NULL;
    for (const char *const *name = suspects_metrics; *name && !metric; name++)
        metric = profile_metric(profile, *name);
    return metric;
}

static struct amount *amounts_left(const struct analysis *analysis) {
    const struct metric *metric = suspects_metric(&analysis->profile);
    return metric ? analysis_amounts(analysis, metric->name)
                  : memory_new(struct amount, analysis->profile.sites.count);
}

static uint32_t owner_of(struct suspects *suspects, const struct profile *profile, uint32_t site,
                         struct amount evidence) {
    uint32_t frame = owners_frame(&suspects->owners, profile->sites.items[site].stack);
    if (frame != suspects->owners.imports && is_arena(profile, site, evidence))
        return suspects->arenas;
    return outline_group(suspects->owners.traits, frame, GROUP_LINE);
}

static void pool_sites(struct suspects *suspects, struct analysis *analysis,
                       struct suppressions *suppressions) {
    const struct profile *profile = &analysis->profile;
    const struct amount *left = suspects->left_by_site;
    g_autofree struct amount *peak = analysis_amounts(analysis, METRIC_PEAK);
    g_autofree struct amount *allocated = NULL;
    for (size_t i = 0; !allocated && i < profile->processes.count; i++)
        if (!facts_int(profile->processes.items[i]->facts, FACT_PYMALLOC_TRACED))
            allocated = whole_run(analysis, METRIC_ALLOCATED);
    g_autofree struct amount *objects = whole_run(analysis, METRIC_OBJECTS);
    g_autofree uint32_t *rules = suppressions_by_stack(suppressions, &profile->catalog);
    suspects->peak_bytes = peak ? amounts_sum(peak, profile->sites.count).value : 0;
    suspects->peak_tick = peaks_tick(&analysis->selection, analysis->selection.range);
    TABLE(uint32_t) frames = {0};
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        uint32_t rule = rules[profile->sites.items[site].stack];
        suspects->by_site[site] = NO_GROUP;
        if (rule && rule <= suppressions->rules.count) {
            amount_add(&suppressions->rules.items[rule - 1].suppressed, left[site]);
            suspects->suppressed_bytes += left[site].value;
        }
        if (rule || !filter_has_site(&analysis->selection.filter, site))
            continue;
        uint32_t frame =
            owner_of(suspects, profile, site,
                     allocated && allocated[site].count ? allocated[site] : left[site]);
        suspects->by_site[site] = table_intern(&frames, &frame);
        if (frames.count > suspects->ranked.count)
            array_push(&suspects->ranked, (struct suspect){.frame = frame, .example_site = site});
        struct suspect *suspect = &suspects->ranked.items[suspects->by_site[site]];
        uint32_t example = suspect->example_site;
        if (left[site].value > left[example].value ||
            (peak && !left[example].value && peak[site].value > peak[example].value))
            suspect->example_site = site;
        amount_add(&suspect->left, left[site]);
        suspect->at_peak += peak ? peak[site].value : 0;
        suspect->objects += objects[site].count;
        suspects->left_bytes += left[site].value;
    }
    table_free(&frames);
}

static void merge_judgement(struct suspect *suspect, struct judgement found, int64_t most) {
    struct judgement *held = &suspect->judgement;
    if (held->verdict == VERDICT_GROWING) {
        held->growth_bytes += found.growth_bytes;
        held->bytes_per_second += found.bytes_per_second;
    } else if (found.verdict == VERDICT_GROWING || most > suspect->deciding_bytes ||
               held->verdict == VERDICT_UNJUDGED) {
        *held = found;
        suspect->deciding_bytes = most;
    }
}

/* Adds the curve to the suspect's sparkline, and gives its maximum. */
static int64_t add_spark(struct suspect *suspect, const struct point *points, size_t length) {
    int64_t most = 0;
    for (size_t i = 0; i < SPARK_POINTS; i++) {
        size_t first = i * length / SPARK_POINTS;
        int64_t high = 0;
        for (size_t at = first; at < MAX((i + 1) * length / SPARK_POINTS, first + 1); at++)
            high = MAX(high, points[at].high);
        suspect->spark[i] += high;
        most = MAX(most, high);
    }
    return most;
}

/* Snapshots miss a spike that comes and goes between two of them, but the peak is exact. */
static void add_peak(struct curves *curves, const struct analysis *analysis,
                     const struct suspects *suspects) {
    const struct profile *profile = &analysis->profile;
    int64_t peak_ns = profile->ticks.items[suspects->peak_tick].end_ns;
    size_t point = 0;
    while (point + 1 < curves->length && curves->end_ns[point] < peak_ns)
        point++;
    for (size_t i = 0; curves->length && i < curves->group_count; i++) {
        int64_t at_peak = suspects->ranked.items[i].at_peak;
        if (at_peak && !curves->by_group[i])
            curves->by_group[i] = memory_new(struct curve, 1);
        if (at_peak)
            curves->by_group[i]->points[point].high =
                MAX(curves->by_group[i]->points[point].high, at_peak);
    }
}

static void judge_process(struct suspects *suspects, const struct analysis *analysis,
                          uint32_t index) {
    const struct profile *profile = &analysis->profile;
    struct process *process = profile->processes.items[index];
    size_t count = suspects->ranked.count;
    struct curves curves;
    curves_read(&curves, process, analysis->selection.range, suspects->by_site, count);
    if (profile->processes.count == 1)
        add_peak(&curves, analysis, suspects);
    bool judged = doubts_allow_verdicts(&analysis->selection, process);
    suspects->any_judged = suspects->any_judged || judged;
    size_t start = 0;
    for (size_t i = 0; i < count; i++)
        if (suspects->ranked.items[i].frame == suspects->owners.imports && curves.by_group[i])
            start = verdict_start(curves.by_group[i]->points, curves.length);

    g_autofree int64_t *left = memory_new(int64_t, count);
    for (size_t site = process->first_site; site < process->first_site + process->site_count;
         site++)
        if (suspects->by_site[site] != NO_GROUP)
            left[suspects->by_site[site]] += suspects->left_by_site[site].value;
    for (size_t i = 0; i < count; i++) {
        struct suspect *suspect = &suspects->ranked.items[i];
        const struct curve *curve = curves.by_group[i];
        struct judgement found = {0};
        int64_t most = curve ? add_spark(suspect, curve->points, curves.length) : 0;
        if (curve && suspect->frame == suspects->owners.imports && judged)
            found = (struct judgement){VERDICT_STARTUP, .since_ns = curves.end_ns[start]};
        else if (curve && judged)
            found = verdict_judge(curve->points, curves.end_ns, curves.length, start);
        if ((found.verdict == VERDICT_GROWING || found.verdict == VERDICT_LEVELLED) &&
            phase_has_ended(curve, curves.length, process, analysis->selection.range))
            found =
                (struct judgement){VERDICT_LEVELLED, EVIDENCE_PHASE, .since_ns = curve->fell_ns};
        if (found.verdict)
            merge_judgement(suspect, found, most);
        suspect->most += most;
        if (profile->processes.count > 1 && (left[i] || found.growth_bytes))
            array_push(&suspects->shares,
                       (struct suspect_share){suspect->frame, index, left[i], found.growth_bytes});
    }
    curves_free(&curves);
}

static int compare_ranks(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct suspect *a = left, *b = right;
    if (a->judgement.growth_bytes != b->judgement.growth_bytes)
        return ORDER(b->judgement.growth_bytes, a->judgement.growth_bytes);
    if (a->left.value != b->left.value)
        return ORDER(b->left.value, a->left.value);
    return a->most != b->most ? ORDER(b->most, a->most) : ORDER(a->frame, b->frame);
}

static void rank(struct suspects *suspects, const struct profile *profile) {
    g_autofree uint32_t *frames = memory_new(uint32_t, suspects->ranked.count);
    uint32_t last_frame = 0;
    size_t kept = 0;
    for (size_t i = 0; i < suspects->ranked.count; i++) {
        struct suspect suspect = suspects->ranked.items[i];
        frames[i] = suspect.frame;
        last_frame = MAX(last_frame, suspect.frame);
        suspect.most = MAX(MAX(suspect.most, suspect.at_peak), suspect.left.value);
        if (suspect.most || suspect.objects)
            suspects->ranked.items[kept++] = suspect;
        suspects->growing_count += suspect.judgement.verdict == VERDICT_GROWING;
        suspects->growth_bytes += suspect.judgement.growth_bytes;
    }
    suspects->ranked.count = kept;
    array_sort(&suspects->ranked, compare_ranks, NULL);
    g_autofree uint32_t *rank_by_frame = memory_new(uint32_t, (size_t)last_frame + 1);
    for (uint32_t i = 0; i < kept; i++)
        rank_by_frame[suspects->ranked.items[i].frame] = i + 1;
    for (size_t site = 0; site < profile->sites.count; site++)
        if (suspects->by_site[site] != NO_GROUP)
            suspects->by_site[site] = rank_by_frame[frames[suspects->by_site[site]]] - 1;
}

void suspects_pool(struct suspects *suspects, struct analysis *analysis,
                   struct suppressions *suppressions) {
    const struct profile *profile = &analysis->profile;
    *suspects = (struct suspects){.by_site = memory_new(uint32_t, profile->sites.count),
                                  .left_by_site = amounts_left(analysis),
                                  .arenas = traits_placeholder(&analysis->traits, OWNER_ARENAS)};
    owners_init(&suspects->owners, &analysis->traits);
    pool_sites(suspects, analysis, suppressions ? suppressions : &(struct suppressions){0});
}

void suspects_judge(struct suspects *suspects, const struct analysis *analysis) {
    const struct profile *profile = &analysis->profile;
    for (uint32_t i = 0; i < profile->processes.count; i++)
        if (filter_has_process(&analysis->selection.filter, i))
            judge_process(suspects, analysis, i);
    struct selection left = analysis->selection;
    left.metric = suspects_metric(profile);
    suspects->doubt = doubts_find((struct question){&left, .claim = CLAIM_VERDICTS});
    rank(suspects, profile);
}

void suspects_find(struct suspects *suspects, struct analysis *analysis,
                   struct suppressions *suppressions) {
    suspects_pool(suspects, analysis, suppressions);
    suspects_judge(suspects, analysis);
}

void suspects_free(struct suspects *suspects) {
    array_free(&suspects->ranked);
    array_free(&suspects->shares);
    g_free(suspects->by_site);
    g_free(suspects->left_by_site);
    owners_free(&suspects->owners);
    *suspects = (struct suspects){0};
}

bool suspect_is_notable(const struct suspects *suspects, size_t rank) {
    enum { ALWAYS_LISTED = 5 };
    return rank < MAX(suspects->growing_count, ALWAYS_LISTED) ||
           suspects->ranked.items[rank].most >= VERDICT_LEAST_GROWTH;
}

const struct suspect *suspects_largest_at_peak(const struct suspects *suspects) {
    const struct suspect *largest = NULL;
    for (size_t i = 0; i < suspects->ranked.count; i++)
        if (suspects->ranked.items[i].at_peak > (largest ? largest->at_peak : 0))
            largest = &suspects->ranked.items[i];
    return largest;
}

int64_t suspects_left_in(const struct suspects *suspects, const struct process *process) {
    return process->leaked_bytes
               ? process->leaked_bytes
               : amounts_sum(suspects->left_by_site + process->first_site, process->site_count)
                     .value;
}
