/* The frames that a page mentions, with their functions, files and lines of source. */
#include "base/digits.h"
#include "base/text.h"
#include "render/json.h"
#include "render/page/draft.h"
#include "render/wording.h"

enum { CONTEXT_LINES = 3 }; /* on either side of a line of the user's own */

struct place {
    uint32_t file, module;
};

struct writer {
    struct draft *draft;
    struct classifier *classifier;
    TABLE(uint32_t) functions; /* frames without a line */
    TABLE(struct place) files;
    json_t *function_list, *file_list;
};

json_t *draft_name(const struct draft *draft, const char *text) {
    if (strlen(text) <= draft->detail.longest_name)
        return json_text(text);
    g_autofree char *start = text_fit(text, draft->detail.longest_name, TEXT_KEEP_START);
    return json_text(start);
}

static uint32_t file_of(struct writer *writer, uint32_t function) {
    const struct frame *frame = &writer->classifier->profile->catalog.frames.items[function];
    struct place place = {frame->file, frame->module};
    uint32_t id = table_intern(&writer->files, &place);
    if (id == json_array_size(writer->file_list)) {
        g_autofree char *name = classifier_place(writer->classifier, function);
        json_array_append_new(
            writer->file_list,
            json_pack("{so s{}}", "name", draft_name(writer->draft, name), "lines"));
    }
    return id;
}

static uint32_t function_of(struct writer *writer, uint32_t frame) {
    const struct profile *profile = writer->classifier->profile;
    uint32_t function = outline_group(writer->classifier, frame, GROUP_FUNCTION);
    uint32_t id = table_intern(&writer->functions, &function);
    if (id < json_array_size(writer->function_list))
        return id;
    struct frame_class known = classify(writer->classifier, function);
    const char *name = catalog_function(&profile->catalog, function);
    g_autofree char *short_name = wording_short_name(name);
    const char *origin = census_is_step(&profile->catalog, function)
                             ? frame_kind_names[FRAME_REFERENCE]
                             : origin_names[frame ? known.origin : ORIGIN_NONE];
    g_autofree char *fitted =
        strlen(short_name) > writer->draft->detail.longest_name
            ? text_fit(short_name, writer->draft->detail.longest_name, TEXT_KEEP_END)
            : NULL;
    json_array_append_new(
        writer->function_list,
        json_pack(
            "[ooiosbb]", json_text(fitted ? fitted : short_name),
            draft_name(writer->draft, g_str_equal(name, short_name) ? "" : name),
            file_of(writer, function),
            draft_name(writer->draft, profile_name(profile, known.package)), origin,
            profile->catalog.frames.items[function].kind == FRAME_NATIVE,
            g_hash_table_contains(writer->draft->merged_functions, GUINT_TO_POINTER(function))));
    return id;
}

static void add_source(struct writer *writer, uint32_t frame, int64_t line) {
    const struct source_file *source = sources_file(&writer->draft->content->sources, frame);
    if (!source)
        return;
    json_t *file = json_array_get(writer->file_list, file_of(writer, frame));
    json_t *lines = json_object_get(file, "lines");
    int64_t reach = classify(writer->classifier, frame).origin == ORIGIN_MINE ? CONTEXT_LINES : 0;
    for (int64_t number = line - reach; number <= line + reach; number++) {
        char key[DIGITS_ROOM];
        *digits_write(key, number) = 0;
        g_autofree char *text = json_object_get(lines, key) ? NULL : source_line(source, number);
        if (text)
            json_object_set_new(lines, key, json_text(text));
    }
    if (source->newer)
        json_set_bool(file, "newer", true);
}

static bool deserves_source(const struct draft *draft, size_t position) {
    struct content *content = draft->content;
    uint32_t frame = draft->frames.items[position];
    return position < draft->detail.most_frames_with_source &&
           (!draft->is_pruned || frame >= content->frame_count ||
            content->frame_weights[frame] >= draft->detail.least_weight_with_source ||
            classify(&content->analysis->classifier, frame).origin == ORIGIN_MINE);
}

void draft_add_frames(struct draft *draft) {
    struct writer writer = {.draft = draft,
                            .classifier = &draft->content->analysis->classifier,
                            .function_list = json_array(),
                            .file_list = json_array()};
    size_t start = draft->numbers.count, without_source = 0;
    for (size_t i = 0; i < draft->frames.count; i++) {
        uint32_t frame = draft->frames.items[i];
        int64_t line = writer.classifier->profile->catalog.frames.items[frame].line;
        numbers_put(&draft->numbers, function_of(&writer, frame));
        numbers_put(&draft->numbers, line);
        if (line > 0 && deserves_source(draft, i))
            add_source(&writer, frame, line);
        else
            without_source += line > 0;
    }
    json_object_set_new(draft->data, "frames", numbers_since(&draft->numbers, start));
    json_object_set_new(draft->data, "functions", writer.function_list);
    json_object_set_new(draft->data, "files", writer.file_list);
    json_set_int(json_object_get(draft->data, "merged"), "sourceLines", (int64_t)without_source);
    table_free(&writer.functions);
    table_free(&writer.files);
}
