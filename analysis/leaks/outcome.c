#include "analysis/leaks/outcome.h"

#include "base/sampling.h"
#include "model/sampled.h"

/* Runs of one program differ by less, though a container grows in steps. */
#define NOTABLE_FACTOR 1.5

const char *const fate_names[FATES] = {[FATE_NEW] = "new",
                                       [FATE_WORSE] = "worse",
                                       [FATE_REMAINS] = "remains",
                                       [FATE_BETTER] = "better",
                                       [FATE_UNCONFIRMED] = "unconfirmed",
                                       [FATE_FIXED] = "fixed"};

struct builder {
    struct matching *matching;
    const struct judged_run *runs;
    struct counterparts counterparts;
    struct prover prover;
};

static uint32_t as_it_was(struct builder *builder, enum side side, uint32_t frame) {
    return side == BEFORE && frame ? matching_adopt(builder->matching, frame) : frame;
}

static void add_finding(struct builder *builder, struct cause *cause, enum side side,
                        uint32_t rank) {
    const struct finding *finding = builder->counterparts.sides[side].items[rank].finding;
    struct cause_side *sum = &cause->sides[side];
    if (!sum->ranks.count)
        sum->frame = as_it_was(builder, side, finding_frame(finding, builder->runs[side].lines));
    if (!sum->kept && finding->kept_at.count) {
        sum->kept = as_it_was(builder, side, finding->kept_at.items[0].frame);
        sum->kept_by_census = finding->kept_at.items[0].evidence == KEEPING_CENSUS;
    }
    array_push(&sum->ranks, rank);
    sum->growth_bytes += finding->judgement.growth_bytes;
    sum->bytes_per_second += finding->judgement.bytes_per_second;
    sum->left_bytes += finding->left.value;
}

/* Whether a line is in any finding of the other run, or leads another cause in its own. */
static bool is_explained(const struct builder *builder, enum side side, uint32_t cause,
                         uint32_t line) {
    for (int run = BEFORE; run < SIDES; run++) {
        for (size_t i = 0; i < builder->counterparts.sides[run].count; i++) {
            const struct counterpart *other = &builder->counterparts.sides[run].items[i];
            if (run == (int)side ? line && other->cause != cause && other->line == line
                                 : counterpart_has_line(other, line))
                return true;
        }
    }
    return false;
}

/* A second leak that keeps step with the first is part of its finding, and shows only here. */
static void find_own_lines(struct builder *builder, struct cause *cause, enum side side) {
    enum { NOTABLE_SHARE = 10 }; /* of the growth; smaller lines come and go between runs */
    struct cause_side *own = &cause->sides[side];
    bool shares_a_line = false;
    for (size_t i = 0; i < own->ranks.count; i++) {
        const struct counterpart *part =
            &builder->counterparts.sides[side].items[own->ranks.items[i]];
        for (size_t j = 0; j < part->lines.count; j++) {
            const struct leak_line *line =
                &builder->runs[side].lines->ranked.items[part->finding->lines.items[j]];
            if (is_explained(builder, side, part->cause, part->lines.items[j])) {
                shares_a_line = true;
            } else if (line->judgement.growth_bytes >= own->growth_bytes / NOTABLE_SHARE) {
                uint32_t frame = as_it_was(builder, side, line->frame);
                array_push(&own->own_lines, frame);
            }
        }
    }
    /* With no line in common, the leak was rewritten, and nothing was added or taken away. */
    if (!shares_a_line || objection_to_run(builder->runs, side))
        array_free(&own->own_lines);
}

/* The rate depends on the machine's speed, and the growth on the run's length, so both must tell.
 */
static bool exceeds(const struct cause_side *more, const struct cause_side *less,
                    int64_t sample_bytes) {
    return more->growth_bytes >= sampling_most(sample_bytes, less->growth_bytes) &&
           (double)more->growth_bytes >= NOTABLE_FACTOR * (double)less->growth_bytes &&
           (double)more->bytes_per_second >= NOTABLE_FACTOR * (double)less->bytes_per_second;
}

static void decide(struct builder *builder, struct cause *cause) {
    struct cause_side *before = &cause->sides[BEFORE], *after = &cause->sides[AFTER];
    if (before->ranks.count && after->ranks.count) {
        int64_t period = MAX(profile_sample_bytes(&builder->runs[BEFORE].analysis->profile),
                             profile_sample_bytes(&builder->runs[AFTER].analysis->profile));
        cause->fate = exceeds(after, before, period)   ? FATE_WORSE
                      : exceeds(before, after, period) ? FATE_BETTER
                                                       : FATE_REMAINS;
        find_own_lines(builder, cause, BEFORE);
        find_own_lines(builder, cause, AFTER);
        return;
    }
    enum side side = cause_latest(cause);
    struct proof proof =
        prover_weigh(&builder->prover, side,
                     &builder->counterparts.sides[side].items[cause->sides[side].ranks.items[0]]);
    (side == AFTER ? before : after)->left_bytes = proof.left_bytes;
    cause->objection = proof.objection;
    cause->fate = proof.objection ? FATE_UNCONFIRMED : side == AFTER ? FATE_NEW : FATE_FIXED;
}

static int compare_causes(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct cause *a = left, *b = right;
    enum side side = cause_latest(a);
    if (a->fate != b->fate)
        return ORDER(a->fate, b->fate);
    return side != cause_latest(b)
               ? ORDER(cause_latest(b), side)
               : ORDER(a->sides[side].ranks.items[0], b->sides[side].ranks.items[0]);
}

static void gather_causes(struct outcome *outcome, struct builder *builder) {
    g_autofree struct cause *causes = memory_new(struct cause, builder->counterparts.cause_limit);
    for (int side = BEFORE; side < SIDES; side++)
        for (uint32_t rank = 0; rank < builder->counterparts.sides[side].count; rank++)
            add_finding(builder, &causes[builder->counterparts.sides[side].items[rank].cause], side,
                        rank);
    for (size_t i = 0; i < builder->counterparts.cause_limit; i++) {
        if (!causes[i].sides[cause_latest(&causes[i])].ranks.count)
            continue;
        decide(builder, &causes[i]);
        outcome->counts[causes[i].fate]++;
        array_push(&outcome->causes, causes[i]);
    }
    array_sort(&outcome->causes, compare_causes, NULL);
}

static int64_t size_of_change(const struct left_change *change) {
    return magnitude(change->left_bytes[AFTER] - change->left_bytes[BEFORE]);
}

static int most_changed_first(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct left_change *a = left, *b = right;
    int order = ORDER(size_of_change(b), size_of_change(a));
    return order ? order : ORDER(a->frame, b->frame);
}

static void compare_bytes(struct outcome *outcome, struct builder *builder) {
    struct classifier *later = builder->matching->runs[AFTER].classifier;
    ARRAY(struct left_change) by_function = {0};
    for (int side = BEFORE; side < SIDES; side++) {
        for (size_t i = 0; i < builder->runs[side].lines->ranked.count; i++) {
            const struct leak_line *line = &builder->runs[side].lines->ranked.items[i];
            uint32_t function = side == BEFORE ? matching_frame(builder->matching, line->frame)
                                               : matching_function(later, line->frame);
            array_resize(&by_function, later->profile->catalog.frames.count);
            by_function.items[function].frame = function;
            by_function.items[function].left_bytes[side] += line->left.value;
        }
    }
    for (size_t i = 0; i < by_function.count; i++)
        if (size_of_change(&by_function.items[i]))
            array_push(&outcome->left_changes, by_function.items[i]);
    array_sort(&outcome->left_changes, most_changed_first, NULL);
    array_free(&by_function);
}

void outcome_build(struct outcome *outcome, struct matching *matching,
                   const struct judged_run runs[SIDES]) {
    *outcome = (struct outcome){0};
    for (int side = BEFORE; side < SIDES; side++)
        outcome->runs[side] =
            (struct outcome_run){runs[side].lines->doubt, judged_run_duration_ns(&runs[side]),
                                 runs[side].lines->left_bytes};
    struct builder builder = {.matching = matching, .runs = runs};
    counterparts_find(&builder.counterparts, matching, runs);
    prover_init(&builder.prover, matching, runs, &builder.counterparts);
    gather_causes(outcome, &builder);
    if (!outcome_is_judged(outcome))
        compare_bytes(outcome, &builder);
    for (size_t i = 0; i < matching->renames.count; i++)
        array_push(&outcome->renames, matching->renames.items[i]);
    prover_free(&builder.prover);
    counterparts_free(&builder.counterparts);
}

void outcome_free(struct outcome *outcome) {
    for (size_t i = 0; i < outcome->causes.count; i++) {
        for (int side = BEFORE; side < SIDES; side++) {
            array_free(&outcome->causes.items[i].sides[side].ranks);
            array_free(&outcome->causes.items[i].sides[side].own_lines);
        }
    }
    array_free(&outcome->causes);
    array_free(&outcome->left_changes);
    array_free(&outcome->renames);
}

const struct cause *outcome_cause(const struct outcome *outcome, enum side side, size_t rank) {
    for (size_t i = 0; i < outcome->causes.count; i++) {
        const id_array *ranks = &outcome->causes.items[i].sides[side].ranks;
        for (size_t j = 0; j < ranks->count; j++)
            if (ranks->items[j] == rank)
                return &outcome->causes.items[i];
    }
    return NULL;
}
