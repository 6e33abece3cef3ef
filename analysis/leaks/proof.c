#include "analysis/leaks/proof.h"

#include "base/sampling.h"

#include "analysis/leaks/growth.h"
#include "model/sampled.h"

/* A _SHARE of N means 1/N. */
enum {
    /* Of the other run's length: growth is measured over a run's second half, so a run that is
     * shorter than this ends before that began. */
    LEAST_DURATION_SHARE = 2,
    /* Of what the finding held: less than this is the line's other work. */
    REMNANT_SHARE = 10,
    /* Of its growth: the least by which a fix lowers what the lines leave. */
    LEAST_FALL_SHARE = 2,
    /* The last point of a sparkline that no shutdown reaches. */
    BEFORE_SHUTDOWN = SPARK_POINTS - 1 - SPARK_POINTS / SHUTDOWN_SHARE,
};

const char *const objection_names[OBJECTIONS] = {[OBJECTION_UNJUDGED] = "unjudged",
                                                 [OBJECTION_SHORTER] = "shorter",
                                                 [OBJECTION_RECORDED_OTHERWISE] =
                                                     "recorded-otherwise",
                                                 [OBJECTION_NOT_RUN] = "not-run",
                                                 [OBJECTION_STILL_RISING] = "still-rising",
                                                 [OBJECTION_HOLDS_AS_MUCH] = "holds-as-much",
                                                 [OBJECTION_SAMPLED] = "sampled"};

int64_t judged_run_duration_ns(const struct judged_run *run) {
    const struct selection *selection = &run->analysis->selection;
    if (!selection_is_ranged(selection))
        return profile_duration_ns(selection->profile);
    const struct epoch *ticks = selection->profile->ticks.items;
    struct range range = selection->range;
    return ticks[range.last].end_ns - (range.first ? ticks[range.first - 1].end_ns : 0);
}

static struct tally tally_of(const struct leak_line *line) {
    return (struct tally){line->left.value, MAX(line->left.value, line->spark[BEFORE_SHUTDOWN])};
}

/* Only the functions of findings that one run lacks have their lines paired, which takes time. What
 * grew in the baseline is counted in its own findings. */
static void find_left_before(struct prover *prover, const struct counterparts *counterparts) {
    struct classifier *later = prover->matching->runs[AFTER].classifier;
    TABLE(uint32_t) functions = {0};
    for (int side = BEFORE; side < SIDES; side++) {
        for (size_t i = 0; i < counterparts->sides[side].count; i++) {
            const struct counterpart *counterpart = &counterparts->sides[side].items[i];
            for (size_t j = 0; !counterpart->is_shared && j < counterpart->functions.count; j++)
                (void)table_intern(&functions, &counterpart->functions.items[j]);
            if (!counterpart->is_shared && side == BEFORE)
                (void)table_intern(&functions, &counterpart->caller);
        }
    }
    const struct leak_lines *lines = prover->runs[BEFORE].lines;
    for (size_t i = 0; functions.count && i < lines->ranked.count; i++) {
        uint32_t function = matching_frame(prover->matching, lines->ranked.items[i].frame);
        if (table_find(&functions, &function) == TABLE_ABSENT)
            continue;
        uint32_t line = matching_line(prover->matching, lines->ranked.items[i].frame);
        struct tally tally = tally_of(&lines->ranked.items[i]);
        array_resize(&prover->left_before, later->profile->catalog.frames.count);
        array_resize(&prover->before, later->profile->catalog.frames.count);
        prover->left_before.items[line] += i < lines->growing_count ? 0 : tally.left_bytes;
        prover->before.items[line].left_bytes += tally.left_bytes;
        prover->before.items[line].late_bytes += tally.late_bytes;
    }
    table_free(&functions);
}

void prover_init(struct prover *prover, struct matching *matching,
                 const struct judged_run runs[SIDES], const struct counterparts *counterparts) {
    *prover = (struct prover){.matching = matching, .runs = runs};
    find_left_before(prover, counterparts);
    size_t frames = runs[AFTER].analysis->profile.catalog.frames.count;
    array_resize(&prover->left_before, frames);
    array_resize(&prover->before, frames);
    array_resize(&prover->has_run, frames);
    const id_array *functions = &matching->runs[AFTER].functions;
    for (size_t frame = 1; frame < functions->count; frame++)
        if (functions->items[frame])
            prover->has_run.items[functions->items[frame]] = true;
}

void prover_free(struct prover *prover) {
    array_free(&prover->before);
    array_free(&prover->left_before);
    array_free(&prover->has_run);
}

/* These decide whether a leak of small objects shows at its line, as arenas, or not at all. */
static bool recorded_alike(const struct judged_run runs[SIDES]) {
    static const char *const modes[] = {FACT_PYTHON_ALLOCATOR, FACT_PYMALLOC_TRACED};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        const char *was =
            facts_text(runs[BEFORE].analysis->profile.processes.items[0]->facts, modes[i]);
        const char *is =
            facts_text(runs[AFTER].analysis->profile.processes.items[0]->facts, modes[i]);
        if (*was && *is && !g_str_equal(was, is))
            return false;
    }
    return true;
}

enum objection objection_to_run(const struct judged_run runs[SIDES], enum side side) {
    const struct judged_run *lacking = &runs[side == BEFORE ? AFTER : BEFORE];
    if (lacking->lines->doubt.kind)
        return OBJECTION_UNJUDGED;
    if (judged_run_duration_ns(lacking) <
        judged_run_duration_ns(&runs[side]) / LEAST_DURATION_SHARE)
        return OBJECTION_SHORTER;
    return recorded_alike(runs) ? OBJECTION_NONE : OBJECTION_RECORDED_OTHERWISE;
}

/* What a leak line of the later run left in the stacks that have `caller`. */
static int64_t left_through(const struct prover *prover, uint32_t rank, uint32_t caller) {
    const struct judged_run *run = &prover->runs[AFTER];
    const struct profile *profile = &run->analysis->profile;
    const uint32_t *functions = prover->matching->runs[AFTER].functions.items;
    const struct stack *stacks = profile->catalog.stacks.items;
    int64_t left = 0;
    for (size_t site = 0; site < profile->sites.count; site++) {
        if (run->lines->by_site[site] != rank)
            continue;
        uint32_t stack = profile->sites.items[site].stack;
        while (stack && functions[stacks[stack].frame] != caller)
            stack = stacks[stack].parent;
        left += stack || !caller ? run->lines->left_by_site[site].value : 0;
    }
    return left;
}

/* What has become of a finding's lines in the later run. */
struct remnant {
    int64_t left_bytes, late_bytes;
    bool rises;
};

static void add_remnant(struct remnant *remnant, const struct finding *finding,
                        struct judgement judgement, struct tally tally) {
    if (judgement.verdict == VERDICT_GROWING || judgement.verdict == VERDICT_CREEPING ||
        judgement.evidence == EVIDENCE_SLOWING || judgement.evidence == EVIDENCE_SLIGHT ||
        judgement.evidence == EVIDENCE_FEW_PICKS)
        remnant->rises = remnant->rises || tally.late_bytes >= finding->most / REMNANT_SHARE;
    remnant->left_bytes += tally.left_bytes;
    remnant->late_bytes += tally.late_bytes;
}

static bool has_id(const id_array *ids, uint32_t id) {
    for (size_t i = 0; i < ids->count; i++)
        if (ids->items[i] == id)
            return true;
    return false;
}

/* Whether the leak could be at that line, though it was paired with another or with none. */
static bool is_neighbour(const struct prover *prover, const struct counterpart *counterpart,
                         uint32_t line) {
    uint32_t function = matching_function(prover->matching->runs[AFTER].classifier, line);
    return has_id(&counterpart->functions, function) ||
           (function == counterpart->caller && !prover->has_run.items[counterpart->function]);
}

/* Pairing lines is a guess, so what their neighbours have gained counts as theirs. A neighbour that
 * grows is in a finding of its own. */
static struct remnant find_remnant(const struct prover *prover,
                                   const struct counterpart *counterpart) {
    const struct leak_lines *lines = prover->runs[AFTER].lines;
    struct remnant remnant = {0};
    for (uint32_t rank = 0; rank < lines->ranked.count; rank++) {
        const struct leak_line *line = &lines->ranked.items[rank];
        struct tally tally = tally_of(line), before = prover->before.items[line->frame];
        bool grows = line->judgement.verdict == VERDICT_GROWING;
        if (!has_id(&counterpart->lines, line->frame)) {
            if (grows || !is_neighbour(prover, counterpart, line->frame))
                continue;
            tally = (struct tally){MAX(tally.left_bytes - before.left_bytes, 0),
                                   MAX(tally.late_bytes - before.late_bytes, 0)};
        } else if (grows && tally.left_bytes >= line->judgement.growth_bytes) {
            /* It may grow for another caller. If all was freed at exit, there is no telling. */
            tally.late_bytes = tally.left_bytes = left_through(prover, rank, counterpart->caller);
        }
        add_remnant(&remnant, counterpart->finding, line->judgement, tally);
    }
    return remnant;
}

/* Whether the run that lacks the finding could have drawn so little of it by chance. A shorter run
 * would have leaked less. */
static bool could_be_undrawn(const struct prover *prover, enum side side,
                             const struct finding *finding, int64_t held_bytes) {
    const struct judged_run *having = &prover->runs[side];
    const struct judged_run *lacking = &prover->runs[side == BEFORE ? AFTER : BEFORE];
    int64_t period = profile_sample_bytes(&lacking->analysis->profile);
    double share =
        (double)judged_run_duration_ns(lacking) / (double)MAX(judged_run_duration_ns(having), 1);
    return period &&
           (double)finding->most * MIN(share, 1) <= (double)sampling_most(period, held_bytes);
}

static struct proof weigh_fix(const struct prover *prover, const struct counterpart *counterpart) {
    const struct finding *finding = counterpart->finding;
    struct remnant remnant = find_remnant(prover, counterpart);
    struct proof proof = {objection_to_run(prover->runs, BEFORE), remnant.left_bytes};
    if (proof.objection)
        return proof;
    const bool *has_run = prover->has_run.items;
    bool is_code =
        !(prover->runs[AFTER].analysis->profile.catalog.frames.items[counterpart->function].flags &
          FRAME_PLACEHOLDER);
    /* A cache may level off at any size, and a far longer run is how that is shown. */
    bool far_longer = judged_run_duration_ns(&prover->runs[AFTER]) / LEAST_DURATION_SHARE >=
                      judged_run_duration_ns(&prover->runs[BEFORE]);
    int64_t growth = finding->judgement.growth_bytes;
    bool freed_at_exit = finding->left.value < growth;
    int64_t fall = freed_at_exit ? finding->most - remnant.late_bytes
                                 : finding->left.value - remnant.left_bytes;
    /* Any two programs have a main or a <module>, so a caller that was only inferred is no sign. */
    bool caller_ran = has_run[counterpart->caller] &&
                      !matching_former(&prover->matching->renames, counterpart->caller);
    if (is_code && !has_run[counterpart->function] && !caller_ran)
        proof.objection = OBJECTION_NOT_RUN;
    else if (remnant.rises)
        proof.objection = OBJECTION_STILL_RISING;
    else if (!far_longer && fall < growth / LEAST_FALL_SHARE)
        proof.objection = OBJECTION_HOLDS_AS_MUCH;
    else if (could_be_undrawn(prover, BEFORE, finding, remnant.late_bytes))
        proof.objection = OBJECTION_SAMPLED;
    return proof;
}

static struct proof weigh_novelty(const struct prover *prover,
                                  const struct counterpart *counterpart) {
    struct proof proof = {.objection = objection_to_run(prover->runs, AFTER)};
    for (size_t i = 0; i < counterpart->lines.count; i++)
        proof.left_bytes += prover->left_before.items[counterpart->lines.items[i]];
    if (!proof.objection && could_be_undrawn(prover, AFTER, counterpart->finding, proof.left_bytes))
        proof.objection = OBJECTION_SAMPLED;
    return proof;
}

struct proof prover_weigh(const struct prover *prover, enum side side,
                          const struct counterpart *counterpart) {
    return (side == BEFORE ? weigh_fix : weigh_novelty)(prover, counterpart);
}
