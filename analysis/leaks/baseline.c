#include "analysis/leaks/baseline.h"

#include "analysis/views/renames.h"

static void add_leak_line(struct leak_baseline *compared, bool before, uint32_t frame,
                          const struct leak_line *leak_line) {
    size_t frames = compared->classifier->profile->catalog.frames.count;
    array_resize(&compared->before, frames);
    array_resize(&compared->after, frames);
    struct function_leaks *sum = &(before ? compared->before.items : compared->after.items)[frame];
    sum->left_bytes += leak_line->left.value;
    sum->growth_bytes += leak_line->judgement.growth_bytes;
    sum->present = true;
}

/* By the ranks of the baseline's growing leak lines: whether the later run fails to show that one
 * has stopped. */
static bool *find_unconfirmed(const struct outcome *outcome, const struct judged_run *earlier) {
    bool *unconfirmed = memory_new(bool, earlier->lines->ranked.count);
    for (size_t rank = 0; rank < earlier->findings->ranked.count; rank++) {
        const id_array *lines = &earlier->findings->ranked.items[rank].lines;
        if (outcome_cause(outcome, BEFORE, rank)->fate == FATE_UNCONFIRMED)
            for (size_t i = 0; i < lines->count; i++)
                unconfirmed[lines->items[i]] = true;
    }
    return unconfirmed;
}

void baseline_build(struct leak_baseline *compared, const struct judged_run runs[SIDES]) {
    const struct leak_lines *earlier = runs[BEFORE].lines, *later = runs[AFTER].lines;
    struct classifier *classifier = later->owners.classifier;
    *compared = (struct leak_baseline){.classifier = classifier};
    struct matching matching;
    matching_init(&matching, earlier->owners.classifier, classifier);
    renames_follow(&matching);
    outcome_build(&compared->outcome, &matching, runs);
    g_autofree bool *unconfirmed = find_unconfirmed(&compared->outcome, &runs[BEFORE]);
    for (size_t i = 0; i < later->ranked.count; i++) {
        const struct leak_line *leak_line = &later->ranked.items[i];
        add_leak_line(compared, false, matching_function(classifier, leak_line->frame), leak_line);
    }
    for (size_t i = 0; i < earlier->ranked.count; i++) {
        uint32_t frame = matching_frame(&matching, earlier->ranked.items[i].frame);
        add_leak_line(compared, true, frame, &earlier->ranked.items[i]);
        if (i < earlier->growing_count && !later->doubt.kind && !unconfirmed[i] &&
            !compared->after.items[frame].growth_bytes &&
            compared->before.items[frame].growth_bytes ==
                earlier->ranked.items[i].judgement.growth_bytes)
            array_push(&compared->gone, frame);
    }
    matching_free(&matching);
}

void baseline_free(struct leak_baseline *compared) {
    array_free(&compared->before);
    array_free(&compared->after);
    array_free(&compared->gone);
    outcome_free(&compared->outcome);
}

struct function_leaks baseline_before(const struct leak_baseline *compared, uint32_t frame) {
    return compared->before.items[matching_function(compared->classifier, frame)];
}

const char *baseline_word(const struct leak_baseline *compared, const struct leak_line *leak_line) {
    uint32_t function = matching_function(compared->classifier, leak_line->frame);
    struct function_leaks before = compared->before.items[function];
    if (!before.present || (leak_line->judgement.growth_bytes && !before.growth_bytes))
        return "new";
    for (size_t i = 0; i < compared->gone.count; i++)
        if (compared->gone.items[i] == function)
            return "gone";
    return "unchanged";
}
