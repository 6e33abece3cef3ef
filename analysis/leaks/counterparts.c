#include "analysis/leaks/counterparts.h"

static uint32_t later_line(struct matching *matching, enum side side, uint32_t frame) {
    return side == BEFORE && frame ? matching_line(matching, frame) : frame;
}

static uint32_t later_function(struct matching *matching, enum side side, uint32_t frame) {
    if (!frame)
        return FRAME_NONE;
    return side == BEFORE ? matching_frame(matching, frame)
                          : matching_function(matching->runs[AFTER].classifier, frame);
}

/* The nearest function of the user's that calls the one with `frame`, in a site's stack. */
static uint32_t caller_of(const struct matched_run *run, uint32_t site, uint32_t frame) {
    const struct profile *profile = run->classifier->profile;
    const struct stack *stacks = profile->catalog.stacks.items;
    uint32_t function = matching_function(run->classifier, frame);
    bool passed = false;
    for (uint32_t at = profile->sites.items[site].stack; at; at = stacks[at].parent) {
        uint32_t here = run->functions.items[stacks[at].frame];
        if (passed && here != function && classify(run->classifier, here).origin == ORIGIN_MINE)
            return here;
        passed = passed || here == function;
    }
    return FRAME_NONE;
}

static struct counterpart describe(struct matching *matching, enum side side,
                                   const struct leak_lines *lines, const struct finding *finding) {
    uint32_t frame = finding_frame(finding, lines);
    uint32_t kept = finding->kept_at.count ? finding->kept_at.items[0].frame : FRAME_NONE;
    struct counterpart counterpart = {.finding = finding};
    counterpart.line = later_line(matching, side, frame);
    counterpart.kept = later_line(matching, side, kept);
    counterpart.function = later_function(matching, side, frame);
    counterpart.caller =
        later_function(matching, side, caller_of(&matching->runs[side], finding->site, frame));
    for (size_t i = 0; i < finding->lines.count; i++) {
        uint32_t own = lines->ranked.items[finding->lines.items[i]].frame;
        uint32_t line = later_line(matching, side, own);
        uint32_t function = later_function(matching, side, own);
        array_push(&counterpart.lines, line);
        array_push(&counterpart.functions, function);
    }
    return counterpart;
}

bool counterpart_has_line(const struct counterpart *counterpart, uint32_t line) {
    bool found = line == counterpart->line || line == counterpart->kept;
    for (size_t i = 0; !found && i < counterpart->lines.count; i++)
        found = counterpart->lines.items[i] == line;
    return line && found;
}

typedef bool link_test(const struct counterpart *before, const struct counterpart *after);

static bool have_one_line_and_caller(const struct counterpart *before,
                                     const struct counterpart *after) {
    return before->line == after->line && before->caller == after->caller;
}

/* One line can leak for several callers, so this is only for those that the first test left. */
static bool have_one_line(const struct counterpart *before, const struct counterpart *after) {
    return before->line == after->line && !before->is_shared && !after->is_shared;
}

/* The runs rank its lines differently, or one of them reports it in parts. A finding that has no
 * counterpart yet joins one that has its main line. */
static bool overlap(const struct counterpart *before, const struct counterpart *after) {
    bool one_keeper = before->kept && before->kept == after->kept;
    return before->line != after->line &&
           ((!after->is_shared && (one_keeper || counterpart_has_line(before, after->line))) ||
            (!before->is_shared && (one_keeper || counterpart_has_line(after, before->line))));
}

/* The line was rewritten, or moved into a helper or out of one. */
static bool look_alike(const struct counterpart *before, const struct counterpart *after) {
    if (before->is_shared || after->is_shared)
        return false;
    bool like = likeness_of_blocks(before->finding->left, after->finding->left);
    if (before->function == after->function)
        return like || !before->line;
    return like && (before->function == after->caller || before->caller == after->function);
}

static void unite(struct counterparts *counterparts, uint32_t cause, uint32_t other) {
    for (int side = BEFORE; cause != other && side < SIDES; side++)
        for (size_t i = 0; i < counterparts->sides[side].count; i++)
            if (counterparts->sides[side].items[i].cause == other)
                counterparts->sides[side].items[i].cause = cause;
}

static void link_where(struct counterparts *counterparts, link_test *test) {
    for (size_t i = 0; i < counterparts->sides[BEFORE].count; i++) {
        struct counterpart *before = &counterparts->sides[BEFORE].items[i];
        for (size_t j = 0; j < counterparts->sides[AFTER].count; j++) {
            struct counterpart *after = &counterparts->sides[AFTER].items[j];
            if (!test(before, after))
                continue;
            before->is_shared = after->is_shared = true;
            unite(counterparts, MIN(before->cause, after->cause), MAX(before->cause, after->cause));
        }
    }
}

void counterparts_find(struct counterparts *counterparts, struct matching *matching,
                       const struct judged_run runs[SIDES]) {
    static link_test *const surest_first[] = {have_one_line_and_caller, have_one_line, overlap,
                                              look_alike};
    *counterparts = (struct counterparts){0};
    for (int side = AFTER; side >= BEFORE; side--) {
        for (size_t rank = 0; rank < runs[side].findings->ranked.count; rank++) {
            struct counterpart counterpart = describe(matching, side, runs[side].lines,
                                                      &runs[side].findings->ranked.items[rank]);
            counterpart.cause = (uint32_t)counterparts->cause_limit++;
            array_push(&counterparts->sides[side], counterpart);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(surest_first); i++)
        link_where(counterparts, surest_first[i]);
}

void counterparts_free(struct counterparts *counterparts) {
    for (int side = BEFORE; side < SIDES; side++) {
        for (size_t i = 0; i < counterparts->sides[side].count; i++) {
            array_free(&counterparts->sides[side].items[i].lines);
            array_free(&counterparts->sides[side].items[i].functions);
        }
        array_free(&counterparts->sides[side]);
    }
}
