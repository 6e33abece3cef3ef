#include "analysis/select/outline.h"

#include "analysis/select/arenas.h"

const char *const grouping_names[GROUPINGS + 1] = {[GROUP_LINE] = "line",
                                                   [GROUP_FUNCTION] = "function",
                                                   [GROUP_FILE] = "file",
                                                   [GROUP_PACKAGE] = "package"};

void outline_init(struct outline *outline, struct classifier *classifier,
                  const struct outline_options *options) {
    const struct profile *profile = classifier->profile;
    *outline = (struct outline){
        .classifier = classifier,
        .options = *options,
        .empty_frame = classifier_no_stack(classifier),
        .arenas_frame = classifier_placeholder(classifier, OWNER_ARENAS),
        .by_stack = memory_new(uint32_t, profile->catalog.stacks.count),
    };
    stacks_init(&outline->stacks);
    outline->by_stack[STACK_EMPTY] = STACK_EMPTY + 1;
    array_resize(&outline->by_frame, profile->catalog.frames.count);
    array_resize(&outline->thread_roots, profile->threads.count);
}

void outline_free(struct outline *outline) {
    stacks_free(&outline->stacks);
    g_clear_pointer(&outline->by_stack, g_free);
    array_free(&outline->by_frame);
    array_free(&outline->thread_roots);
    table_free(&outline->rooted);
    array_free(&outline->rooted_ids);
    array_free(&outline->pending);
}

uint32_t outline_group(struct classifier *classifier, uint32_t frame, enum grouping grouping) {
    struct catalog *catalog = &classifier->profile->catalog;
    struct frame found = catalog->frames.items[frame];
    if (found.flags & FRAME_PLACEHOLDER || (grouping == GROUP_LINE && !found.flags))
        return frame;
    struct frame_class known = classify(classifier, frame);
    found.flags = 0;
    if (grouping != GROUP_LINE)
        found.line = 0;
    if (grouping == GROUP_FILE || grouping == GROUP_PACKAGE) {
        uint32_t name = grouping == GROUP_FILE && found.file ? known.short_file : known.package;
        found = (struct frame){.function = name ? name : names_intern(&catalog->names, "(unknown)"),
                               .file = grouping == GROUP_FILE ? found.file : 0};
        known.short_file = 0;
    }
    uint32_t group = catalog_frame(catalog, found);
    classifier_assign(classifier, group, known);
    return group;
}

static bool is_hidden_by_user(struct outline *outline, uint32_t frame) {
    return outline->options.hide &&
           pattern_matches(outline->options.hide, &outline->classifier->profile->catalog, frame);
}

static uint32_t stand_in(struct outline *outline, uint32_t frame) {
    if (!outline->by_frame.items[frame]) {
        bool hidden = is_hidden_by_user(outline, frame) ||
                      (!outline->options.all_frames && classify(outline->classifier, frame).role);
        uint32_t group = outline_group(outline->classifier, frame, outline->options.grouping);
        outline->by_frame.items[frame] = (hidden ? FRAME_NONE : group) + 1;
    }
    return outline->by_frame.items[frame] - 1;
}

static uint32_t extend(struct outline *outline, uint32_t parent, uint32_t frame) {
    bool repeats =
        outline->options.grouping >= GROUP_FILE && outline->stacks.items[parent].frame == frame;
    return frame == FRAME_NONE || repeats ? parent : stacks_push(&outline->stacks, parent, frame);
}

static uint32_t as_caller(struct outline *outline, uint32_t stack) {
    const struct stack *stacks = outline->classifier->profile->catalog.stacks.items;
    outline->pending.count = 0;
    for (; !outline->by_stack[stack]; stack = stacks[stack].parent)
        array_push(&outline->pending, stack);
    uint32_t shown = outline->by_stack[stack] - 1;
    while (outline->pending.count) {
        stack = outline->pending.items[--outline->pending.count];
        shown = extend(outline, shown, stand_in(outline, stacks[stack].frame));
        outline->by_stack[stack] = shown + 1;
    }
    return shown;
}

/* Python machinery that allocates is shown after all, so that each function's own bytes are the
 * ones that memray gives it. */
static uint32_t as_innermost(struct outline *outline, uint32_t stack) {
    const struct catalog *catalog = &outline->classifier->profile->catalog;
    uint32_t shown = as_caller(outline, stack), frame = catalog->stacks.items[stack].frame;
    if (catalog->frames.items[frame].kind == FRAME_PYTHON &&
        stand_in(outline, frame) == FRAME_NONE && !is_hidden_by_user(outline, frame))
        return extend(outline, shown,
                      outline_group(outline->classifier, frame, outline->options.grouping));
    return shown;
}

static uint32_t thread_root(struct outline *outline, uint32_t thread) {
    if (!outline->thread_roots.items[thread]) {
        g_autofree char *label = profile_thread_label(outline->classifier->profile, thread);
        g_autofree char *name = g_strconcat("thread ", label, NULL);
        outline->thread_roots.items[thread] = stacks_push(
            &outline->stacks, STACK_EMPTY, classifier_placeholder(outline->classifier, name));
    }
    return outline->thread_roots.items[thread];
}

/* A copy of the stack, with `root` in place of the empty stack at its bottom. */
static uint32_t copy_under_root(struct outline *outline, uint32_t root, uint32_t stack) {
    struct rooted_stack key = {root, stack};
    uint32_t index = TABLE_ABSENT;
    outline->pending.count = 0;
    while (key.stack != STACK_EMPTY &&
           (index = table_find(&outline->rooted, &key)) == TABLE_ABSENT) {
        array_push(&outline->pending, key.stack);
        key.stack = outline->stacks.items[key.stack].parent;
    }
    uint32_t copy = key.stack == STACK_EMPTY ? root : outline->rooted_ids.items[index];
    while (outline->pending.count) {
        key.stack = outline->pending.items[--outline->pending.count];
        copy = stacks_push(&outline->stacks, copy, outline->stacks.items[key.stack].frame);
        array_push(&outline->rooted, key);
        array_push(&outline->rooted_ids, copy);
    }
    return copy;
}

uint32_t outline_site(struct outline *outline, uint32_t site) {
    const struct profile *profile = outline->classifier->profile;
    uint32_t shown = outline->options.pool_arenas && arenas_has_site(outline->classifier, site)
                         ? stacks_push(&outline->stacks, STACK_EMPTY, outline->arenas_frame)
                         : as_innermost(outline, profile->sites.items[site].stack);
    if (shown == STACK_EMPTY && !outline->options.keep_empty)
        shown = stacks_push(&outline->stacks, STACK_EMPTY, outline->empty_frame);
    if (outline->options.split_threads)
        return copy_under_root(outline,
                               thread_root(outline, profile_context(profile, site)->thread), shown);
    return shown;
}

struct amount *outline_amounts(struct outline *outline, const struct amount *by_site) {
    ARRAY(struct amount) sums = {0};
    for (uint32_t site = 0; site < outline->classifier->profile->sites.count; site++) {
        if (amount_is_zero(by_site[site]))
            continue;
        uint32_t stack = outline_site(outline, site);
        if (stack >= sums.count)
            array_resize(&sums, outline->stacks.count);
        amount_add(&sums.items[stack], by_site[site]);
    }
    array_resize(&sums, outline->stacks.count);
    return sums.items;
}
