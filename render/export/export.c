#include "render/export/export.h"

#include "base/digits.h"

const struct exporter *const exporters[] = {&json_exporter, &folded_exporter, NULL};

void export_stacks_init(struct export_stacks *stacks, struct analysis *analysis,
                        const struct outline_options *options) {
    *stacks = (struct export_stacks){0};
    outline_init(&stacks->outline, &analysis->traits, options);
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
