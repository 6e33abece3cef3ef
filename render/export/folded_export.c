/* Folded stacks, `root;...;leaf VALUE`, with frames spelled as py-spy does. */
#include "base/text.h"
#include "render/export/export.h"

#include <inttypes.h>

/* The format has no escapes, so a semicolon in a name becomes a comma. */
static char *spell(const struct catalog *catalog, uint32_t frame) {
    const char *function = catalog_function(catalog, frame), *file = catalog_file(catalog, frame);
    int32_t line = catalog->frames.items[frame].line;
    g_autoptr(GString) text = g_string_new(*function ? function : "(unknown)");
    if (*file && line > 0)
        g_string_append_printf(text, " (%s:%d)", file, line);
    else if (*file)
        g_string_append_printf(text, " (%s)", file);
    return g_strdelimit(text_printable(text->str), ";", ',');
}

static void write_folded(struct analysis *analysis, FILE *out) {
    struct export_stacks stacks;
    export_stacks_init(&stacks, analysis, &analysis->outline);
    g_auto(GStrv) spellings = memory_new(char *, stacks.frames.count + 1);
    for (size_t i = 0; i < stacks.frames.count; i++)
        spellings[i] = spell(&analysis->profile.catalog, stacks.frames.items[i]);
    for (uint32_t stack = 0; stack < stacks.outline.stacks.count; stack++) {
        if (stacks.amounts[stack].value == 0)
            continue;
        const id_array *path = export_path(&stacks, stack);
        for (size_t i = 0; i < path->count; i++) {
            fputs_unlocked(spellings[stacks.positions[path->items[i]]], out);
            fputc_unlocked(i + 1 < path->count ? ';' : ' ', out);
        }
        fprintf(out, "%" PRId64 "\n", stacks.amounts[stack].value);
    }
    export_stacks_free(&stacks);
}

const struct exporter folded_exporter = {
    .name = "folded", .extension = "folded", .write = write_folded};
