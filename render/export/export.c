#include "render/export/export.h"

#include "base/digits.h"
#include "render/estimate.h"

const struct exporter *const exporters[] = {&json_exporter,
                                            &folded_exporter,
                                            &pprof_exporter,
                                            &speedscope_exporter,
                                            &csv_exporter,
                                            &gprof2dot_exporter,
                                            NULL};

struct outline_options export_whole_stacks(const struct analysis *analysis) {
    struct outline_options options = analysis->outline;
    options.all_frames = true;
    return options;
}

const char *export_program(const struct profile *profile) {
    const fact_list *facts = profile->processes.items[0]->facts;
    return facts_text(facts, *facts_text(facts, FACT_COMMAND) ? FACT_COMMAND : FACT_FORMAT);
}

char *export_title(const struct profile *profile, const char *title) {
    g_autofree char *estimate = estimate_remark(profile);
    return estimate ? g_strdup_printf("%s (%s)", title, estimate) : g_strdup(title);
}

const char *export_file(const struct catalog *catalog, uint32_t frame) {
    return catalog->frames.items[frame].file ? catalog_file(catalog, frame)
                                             : catalog_module(catalog, frame);
}

void export_stacks_init(struct export_stacks *stacks, struct analysis *analysis,
                        const struct outline_options *options) {
    *stacks = (struct export_stacks){0};
    outline_init(&stacks->outline, &analysis->classifier, options);
    g_autofree struct amount *by_site = selection_amounts(&analysis->selection);
    stacks->amounts = outline_amounts(&stacks->outline, by_site);
    stacks->positions = memory_new(uint32_t, analysis->profile.catalog.frames.count);
    g_autofree bool *seen = memory_new(bool, analysis->profile.catalog.frames.count);
    for (size_t i = 1; i < stacks->outline.stacks.count; i++) {
        uint32_t frame = stacks->outline.stacks.items[i].frame;
        if (seen[frame])
            continue;
        seen[frame] = true;
        stacks->positions[frame] = (uint32_t)stacks->frames.count;
        array_push(&stacks->frames, frame);
    }
}

void export_stacks_free(struct export_stacks *stacks) {
    outline_free(&stacks->outline);
    g_free(stacks->amounts);
    g_free(stacks->positions);
    array_free(&stacks->frames);
    array_free(&stacks->path);
}

void export_merge_frames(struct export_stacks *stacks, bool by_line) {
    const struct catalog *catalog = &stacks->outline.classifier->profile->catalog;
    TABLE(struct frame) distinct = {0};
    for (size_t i = 0; i < stacks->frames.count; i++) {
        uint32_t frame = stacks->frames.items[i];
        const struct frame *found = &catalog->frames.items[frame];
        struct frame key = {.function = found->function,
                            .file = found->file ? found->file : found->module,
                            .line = by_line ? found->line : 0};
        stacks->positions[frame] = table_intern(&distinct, &key);
        stacks->frames.items[stacks->positions[frame]] = frame;
    }
    stacks->frames.count = distinct.count;
    table_free(&distinct);
}

const id_array *export_path(struct export_stacks *stacks, uint32_t stack) {
    stacks_unwind(&stacks->outline.stacks, stack, &stacks->path);
    return &stacks->path;
}

void export_write_positions(struct export_stacks *stacks, uint32_t stack, bool innermost_first,
                            FILE *out) {
    const id_array *path = export_path(stacks, stack);
    g_autofree char *text = memory_new(char, path->count * 11 + DIGITS_ROOM);
    char *at = text;
    *at++ = '[';
    for (size_t i = 0; i < path->count; i++) {
        uint32_t frame = path->items[innermost_first ? path->count - 1 - i : i];
        at = digits_write(at, stacks->positions[frame]);
        *at++ = ',';
    }
    at -= path->count > 0;
    *at++ = ']';
    fwrite(text, 1, (size_t)(at - text), out);
}
