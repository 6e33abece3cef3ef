#include "reader/levels.h"

void levels_init(struct levels *levels, struct capture *capture) {
    *levels = (struct levels){.capture = capture};
    capture->traces_heap = capture->states_heap = true;
}

void levels_free(struct levels *levels) {
    array_free(&levels->by_site);
    array_free(&levels->listed);
}

void levels_state(struct levels *levels, uint32_t site, struct amount amount) {
    if (site >= levels->by_site.count)
        array_resize(&levels->by_site, (size_t)site + 1);
    struct level *level = &levels->by_site.items[site];
    if (!level->is_listed)
        array_push(&levels->listed, site);
    level->is_listed = true;
    amount_add(&level->stated, amount);
}

static void emit_changes(struct levels *levels, bool rises) {
    for (size_t i = 0; i < levels->listed.count; i++) {
        uint32_t site = levels->listed.items[i];
        const struct level *level = &levels->by_site.items[site];
        struct amount change = amount_minus(level->stated, level->held);
        if (!amount_is_zero(change) && (change.value > 0) == rises)
            capture_emit(levels->capture, (struct event){.kind = EVENT_CHANGE,
                                                         .site = site,
                                                         .value = change.value,
                                                         .count = change.count});
    }
}

void levels_settle(struct levels *levels, int64_t time_ns) {
    struct capture *capture = levels->capture;
    if (levels->moments++) /* the last epoch ends with the run, and needs no snapshot */
        capture_emit(capture,
                     (struct event){.kind = EVENT_SNAPSHOT, .time_ns = capture->duration_ns});
    capture->duration_ns = MAX(capture->duration_ns, time_ns);
    /* Falls come first, so that no total on the way is above those that were stated. */
    emit_changes(levels, false);
    emit_changes(levels, true);
    size_t kept = 0;
    for (size_t i = 0; i < levels->listed.count; i++) {
        struct level *level = &levels->by_site.items[levels->listed.items[i]];
        *level = (struct level){.held = level->stated, .is_listed = !amount_is_zero(level->stated)};
        if (level->is_listed)
            levels->listed.items[kept++] = levels->listed.items[i];
    }
    levels->listed.count = kept;
}
