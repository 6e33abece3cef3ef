#include "analysis/views/matching.h"

#include "base/text.h"

#define NO_PARTNER UINT32_MAX /* of a line whose function has been paired */

static const char *short_path(struct classifier *classifier, uint32_t frame) {
    const char *file = profile_name(classifier->profile, classify(classifier, frame).short_file);
    return *file ? file : text_basename(catalog_module(&classifier->profile->catalog, frame));
}

static const char *last_components(const char *path, unsigned count) {
    const char *at = path + strlen(path);
    while (at > path && (at[-1] != '/' || --count > 0))
        at--;
    return at;
}

static unsigned components_for(const struct matching *matching, const char *path) {
    return MAX(GPOINTER_TO_UINT(g_hash_table_lookup(matching->components, text_basename(path))), 1);
}

/* Doubles once a path is deeper than real ones are. */
static unsigned more_than(unsigned components) {
    return components < 16 ? components + 1 : 2 * components;
}

/* Raises the number of components until no two of one run's own files share that many. */
static void tell_files_apart(struct matching *matching, const struct matched_run *run) {
    struct classifier *classifier = run->classifier;
    g_autoptr(GHashTable) paths = g_hash_table_new(names_hash, g_str_equal);
    for (uint32_t frame = 1; frame < run->functions.count; frame++)
        if (run->functions.items[frame] && classify(classifier, frame).origin == ORIGIN_MINE)
            g_hash_table_add(paths, (void *)short_path(classifier, frame));
    bool clash = true;
    for (unsigned count = 1; clash; count = more_than(count)) {
        g_autoptr(GHashTable) ends = g_hash_table_new(names_hash, g_str_equal);
        GHashTableIter each;
        clash = false;
        g_hash_table_iter_init(&each, paths);
        for (void *path; g_hash_table_iter_next(&each, &path, NULL);) {
            if (g_hash_table_add(ends, (void *)last_components(path, count)))
                continue;
            clash = true;
            g_hash_table_insert(
                matching->components, (void *)text_basename(path),
                GUINT_TO_POINTER(MAX(more_than(count), components_for(matching, path))));
        }
    }
}

static bool is_address(const char *function) {
    return g_str_has_prefix(function, "0x") && function[2] &&
           !function[2 + strspn(function + 2, "0123456789abcdef")];
}

uint32_t matching_function(struct classifier *classifier, uint32_t frame) {
    struct catalog *catalog = &classifier->profile->catalog;
    frame = outline_group(classifier, frame, GROUP_FUNCTION);
    if (!is_address(catalog_function(catalog, frame)))
        return frame;
    struct frame pooled = catalog->frames.items[frame];
    uint32_t binary = pooled.module ? pooled.module : pooled.file;
    pooled.function =
        names_printf(&catalog->names, "[%s]",
                     binary ? text_basename(names_text(&catalog->names, binary)) : "unknown");
    return catalog_frame(catalog, pooled);
}

const char *matching_path(const struct matching *matching, enum side side, uint32_t frame) {
    struct classifier *classifier = matching->runs[side].classifier;
    const char *path = short_path(classifier, frame);
    return classify(classifier, frame).origin == ORIGIN_MINE
               ? last_components(path, components_for(matching, path))
               : path;
}

static char *key_of(const struct matching *matching, enum side side, uint32_t frame) {
    const char *path = matching_path(matching, side, frame);
    return g_strconcat(catalog_function(&matching->runs[side].classifier->profile->catalog, frame),
                       "\n", path, NULL);
}

/* The catalog also has the frames that reports have added, such as those of a baseline. */
static void list_functions(struct matched_run *run) {
    const struct catalog *catalog = &run->classifier->profile->catalog;
    array_resize(&run->functions, catalog->frames.count);
    for (size_t i = 1; i < catalog->stacks.count; i++) {
        uint32_t frame = catalog->stacks.items[i].frame;
        if (!run->functions.items[frame])
            run->functions.items[frame] = matching_function(run->classifier, frame);
    }
}

/* The later run's frame for a function of the baseline; FRAME_NONE if none is known. */
static uint32_t find_function(struct matching *matching, uint32_t function) {
    array_resize(&matching->by_function,
                 matching->runs[BEFORE].classifier->profile->catalog.frames.count);
    uint32_t *found = &matching->by_function.items[function];
    if (!*found) {
        g_autofree char *key = key_of(matching, BEFORE, function);
        *found = GPOINTER_TO_UINT(g_hash_table_lookup(matching->frames, key));
    }
    return *found;
}

void matching_init(struct matching *matching, struct classifier *before, struct classifier *after) {
    *matching =
        (struct matching){.runs = {{.classifier = before}, {.classifier = after}},
                          .components = g_hash_table_new(names_hash, g_str_equal),
                          .frames = g_hash_table_new_full(names_hash, g_str_equal, g_free, NULL)};
    for (int side = BEFORE; side < SIDES; side++) {
        list_functions(&matching->runs[side]);
        tell_files_apart(matching, &matching->runs[side]);
    }
    for (uint32_t frame = (uint32_t)after->profile->catalog.frames.count - 1; frame > 0; frame--) {
        uint32_t function = matching_function(after, frame);
        g_hash_table_insert(matching->frames, key_of(matching, AFTER, function),
                            GUINT_TO_POINTER(function));
    }
    const id_array *functions = &matching->runs[BEFORE].functions;
    for (size_t frame = 1; frame < functions->count; frame++)
        if (functions->items[frame])
            find_function(matching, functions->items[frame]);
}

void matching_free(struct matching *matching) {
    for (int side = BEFORE; side < SIDES; side++) {
        array_free(&matching->runs[side].functions);
        array_free(&matching->runs[side].codes);
    }
    g_clear_pointer(&matching->components, g_hash_table_destroy);
    g_clear_pointer(&matching->frames, g_hash_table_destroy);
    array_free(&matching->by_function);
    array_free(&matching->renames);
}

uint32_t matching_adopt(struct matching *matching, uint32_t frame) {
    struct classifier *before = matching->runs[BEFORE].classifier;
    struct classifier *after = matching->runs[AFTER].classifier;
    struct catalog *catalog = &after->profile->catalog;
    struct frame copy = before->profile->catalog.frames.items[frame];
    struct frame_class known = classify(before, frame);
    uint32_t *names[] = {&copy.function, &copy.file, &copy.module, &known.short_file,
                         &known.package};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        *names[i] = names_intern(&catalog->names, profile_name(before->profile, *names[i]));
    copy.flags &= FRAME_PLACEHOLDER;
    size_t count = catalog->frames.count;
    uint32_t adopted = catalog_frame(catalog, copy);
    if (adopted >= count)
        classifier_assign(after, adopted, known);
    return adopted;
}

static uint32_t function_in(const struct matched_run *run, uint32_t frame) {
    return frame < run->functions.count && run->functions.items[frame]
               ? run->functions.items[frame]
               : matching_function(run->classifier, frame);
}

uint32_t matching_frame(struct matching *matching, uint32_t frame) {
    uint32_t function = function_in(&matching->runs[BEFORE], frame);
    if (!find_function(matching, function))
        matching->by_function.items[function] = matching_adopt(matching, function);
    return matching->by_function.items[function];
}

code_array *matching_codes(struct matching *matching, enum side side) {
    struct matched_run *run = &matching->runs[side];
    if (!run->codes.count)
        run->codes = likeness_survey(run->classifier);
    return &run->codes;
}

static code_array lines_in(struct matching *matching, enum side side, uint32_t function) {
    const code_array *codes = matching_codes(matching, side);
    code_array lines = {0};
    for (uint32_t frame = 1; frame < codes->count; frame++)
        if (codes->items[frame].frame && function_in(&matching->runs[side], frame) == function)
            array_push(&lines, codes->items[frame]);
    return lines;
}

/* Pairs all the lines of a function at once, so that each has one partner at most. */
static void pair_lines(struct matching *matching, uint32_t function) {
    code_array before = lines_in(matching, BEFORE, function);
    code_array after = lines_in(matching, AFTER, matching_frame(matching, function));
    likeness_pair(&before, &after, false);
    for (size_t i = 0; i < before.count; i++) {
        struct code *code = &matching->runs[BEFORE].codes.items[before.items[i].frame];
        code->partner = before.items[i].partner ? before.items[i].partner : NO_PARTNER;
    }
    array_free(&before);
    array_free(&after);
}

uint32_t matching_line(struct matching *matching, uint32_t frame) {
    const code_array *codes = matching_codes(matching, BEFORE);
    if (frame >= codes->count || !codes->items[frame].frame) /* a placeholder */
        return matching_frame(matching, frame);
    if (!codes->items[frame].partner)
        pair_lines(matching, function_in(&matching->runs[BEFORE], frame));
    return codes->items[frame].partner == NO_PARTNER ? FRAME_NONE : codes->items[frame].partner;
}

uint32_t matching_former(const rename_array *renames, uint32_t function) {
    for (size_t i = 0; i < renames->count; i++)
        if (renames->items[i].frame == function)
            return renames->items[i].was;
    return FRAME_NONE;
}
