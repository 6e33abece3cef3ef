#include "analysis/views/matching.h"

#include "base/text.h"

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
static void tell_files_apart(struct matching *matching, struct classifier *classifier) {
    g_autoptr(GHashTable) paths = g_hash_table_new(names_hash, g_str_equal);
    for (uint32_t frame = 1; frame < classifier->profile->catalog.frames.count; frame++)
        if (classify(classifier, frame).origin == ORIGIN_MINE)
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

static char *key_of(const struct matching *matching, struct classifier *classifier,
                    uint32_t frame) {
    const char *path = short_path(classifier, frame);
    if (classify(classifier, frame).origin == ORIGIN_MINE)
        path = last_components(path, components_for(matching, path));
    return g_strconcat(catalog_function(&classifier->profile->catalog, frame), "\n", path, NULL);
}

void matching_init(struct matching *matching, struct classifier *before, struct classifier *after) {
    *matching =
        (struct matching){.before = before,
                          .after = after,
                          .components = g_hash_table_new(names_hash, g_str_equal),
                          .frames = g_hash_table_new_full(names_hash, g_str_equal, g_free, NULL)};
    tell_files_apart(matching, before);
    tell_files_apart(matching, after);
    for (uint32_t frame = (uint32_t)after->profile->catalog.frames.count - 1; frame > 0; frame--) {
        uint32_t function = matching_function(after, frame);
        g_hash_table_insert(matching->frames, key_of(matching, after, function),
                            GUINT_TO_POINTER(function));
    }
}

void matching_free(struct matching *matching) {
    g_clear_pointer(&matching->components, g_hash_table_destroy);
    g_clear_pointer(&matching->frames, g_hash_table_destroy);
    array_free(&matching->by_frame);
}

static uint32_t adopt(struct matching *matching, uint32_t frame) {
    const struct profile *before = matching->before->profile;
    struct catalog *catalog = &matching->after->profile->catalog;
    struct frame copy = before->catalog.frames.items[frame];
    struct frame_class known = classify(matching->before, frame);
    uint32_t *names[] = {&copy.function, &copy.file, &copy.module, &known.short_file,
                         &known.package};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        *names[i] = names_intern(&catalog->names, profile_name(before, *names[i]));
    copy.line = 0;
    copy.flags &= FRAME_PLACEHOLDER;
    uint32_t adopted = catalog_frame(catalog, copy);
    classifier_assign(matching->after, adopted, known);
    return adopted;
}

uint32_t matching_frame(struct matching *matching, uint32_t frame) {
    array_resize(&matching->by_frame, matching->before->profile->catalog.frames.count);
    uint32_t *found = &matching->by_frame.items[frame];
    if (!*found) {
        frame = matching_function(matching->before, frame);
        g_autofree char *key = key_of(matching, matching->before, frame);
        *found = GPOINTER_TO_UINT(g_hash_table_lookup(matching->frames, key));
        *found = *found ? *found : adopt(matching, frame);
    }
    return *found;
}
