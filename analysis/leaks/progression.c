#include "analysis/leaks/progression.h"

#include "analysis/views/matching.h"

static void add_suspect(struct progression *progression, bool before, uint32_t frame,
                        const struct suspect *suspect) {
    size_t frames = progression->traits->profile->catalog.frames.count;
    array_resize(&progression->before, frames);
    array_resize(&progression->after, frames);
    struct standing *standing =
        &(before ? progression->before.items : progression->after.items)[frame];
    standing->left_bytes += suspect->left.value;
    standing->growth_bytes += suspect->judgement.growth_bytes;
    standing->present = true;
}

void progression_build(struct progression *progression, struct analysis *baseline,
                       const struct suppressions *suppressions, const struct suspects *suspects) {
    struct traits *traits = suspects->owners.traits;
    *progression = (struct progression){.traits = traits};
    struct suspects earlier;
    struct suppressions rules = {0}; /* a copy, so that the report's own counts stay its own */
    for (size_t i = 0; suppressions && i < suppressions->rules.count; i++)
        array_push(&rules.rules, suppressions->rules.items[i]);
    suspects_find(&earlier, baseline, &rules);
    array_free(&rules.rules);
    progression->doubt = earlier.doubt;
    struct matching matching;
    matching_init(&matching, &baseline->traits, traits);
    for (size_t i = 0; i < suspects->ranked.count; i++) {
        const struct suspect *suspect = &suspects->ranked.items[i];
        add_suspect(progression, false, matching_function(traits, suspect->frame), suspect);
    }
    for (size_t i = 0; i < earlier.ranked.count; i++) {
        uint32_t frame = matching_frame(&matching, earlier.ranked.items[i].frame);
        add_suspect(progression, true, frame, &earlier.ranked.items[i]);
        /* Only a run that could be judged shows that something has stopped. */
        if (i < earlier.growing_count && !suspects->doubt.kind &&
            !progression->after.items[frame].growth_bytes &&
            progression->before.items[frame].growth_bytes ==
                earlier.ranked.items[i].judgement.growth_bytes)
            array_push(&progression->gone, frame);
    }
    matching_free(&matching);
    suspects_free(&earlier);
}

void progression_free(struct progression *progression) {
    array_free(&progression->before);
    array_free(&progression->after);
    array_free(&progression->gone);
}

struct standing progression_before(const struct progression *progression, uint32_t frame) {
    return progression->before.items[matching_function(progression->traits, frame)];
}

const char *progression_word(const struct progression *progression, const struct suspect *suspect) {
    uint32_t function = matching_function(progression->traits, suspect->frame);
    struct standing before = progression->before.items[function];
    if (!before.present || (suspect->judgement.growth_bytes && !before.growth_bytes))
        return "new";
    for (size_t i = 0; i < progression->gone.count; i++)
        if (progression->gone.items[i] == function)
            return "gone";
    return "unchanged";
}
