#include "tui/notes.h"

#include "render/wording.h"

enum { MOST_STACK_LINES = 500, ROOMY_HEIGHT = 20 };

void notes_add_sentence(struct app *app, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *sentence = g_strconcat(text, g_str_has_suffix(text, ".") ? "" : ".", NULL);
    *sentence = g_ascii_toupper(*sentence);
    sheet_add_wrapped(&app->detail, STYLE_PLAIN, "", 0, sentence);
}

void notes_add_arenas(struct app *app, uint32_t frame) {
    const struct leak_lines *lines = &model_leaks(&app->model)->lines;
    g_autofree char *advice = frame == lines->arenas ? wording_arenas(lines) : NULL;
    if (advice)
        notes_add_sentence(app, "%s", advice);
}

void notes_add_statement(struct app *app, uint32_t frame, int indent) {
    g_autofree char *statement = sources_statement(&app->model.sources, frame);
    if (!statement)
        return;
    sheet_add(&app->detail, STYLE_ACCENT, 0, "%*s%s", indent, "", statement);
    if (sources_file(&app->model.sources, frame)->newer)
        sheet_add(&app->detail, STYLE_WARNING, 0, "This file has changed since the capture.");
}

void notes_add_source(struct app *app, uint32_t frame) {
    int reach = app->detail_area.height >= ROOMY_HEIGHT ? 4 : 1;
    const struct source_file *file = sources_file(&app->model.sources, frame);
    int64_t line = app_profile(app)->catalog.frames.items[frame].line;
    if (!file || line <= 0)
        return;
    if (file->newer)
        sheet_add(&app->detail, STYLE_WARNING, 0, "This file has changed since the capture.");
    for (int64_t number = line - reach; number <= line + reach; number++) {
        g_autofree char *text = source_line(file, number);
        if (text)
            sheet_add(&app->detail, STYLE_DIM, number == line ? SIZE_MAX : 0, "%c %4d  %s",
                      number == line ? '>' : ' ', (int)number, text);
    }
}

void notes_add_label(struct app *app, const char *before, uint32_t frame, const char *after) {
    size_t name_bytes, width = app->detail.width;
    g_autofree char *label =
        wording_label(app_classifier(app), frame,
                      width - MIN(width, strlen(before) + strlen(after)), &name_bytes);
    bool mine = classify(app_classifier(app), frame).origin == ORIGIN_MINE;
    sheet_add(&app->detail, STYLE_PLAIN, mine ? strlen(before) + name_bytes : 0, "%s%s%s", before,
              label, after);
}

/* "5 frames in concurrent, threading" for the frames from `start` to before `end`. */
static void add_fold(struct app *app, const id_array *frames, size_t start, size_t end) {
    g_autoptr(GString) text = g_string_new(NULL);
    TABLE(uint32_t) packages = {0};
    for (size_t i = end; i-- > start;) {
        uint32_t package = classify(app_classifier(app), frames->items[i]).package;
        size_t known = packages.count;
        if (package && table_intern(&packages, &package) == known)
            g_string_append_printf(text, "%s%s", known ? ", " : " in ",
                                   profile_name(app_profile(app), package));
    }
    sheet_add(&app->detail, STYLE_DIM, 0, "  ... %zu frames%s", end - start, text->str);
    table_free(&packages);
}

void notes_add_stack(struct app *app, uint32_t site, uint32_t kept) {
    id_array frames = {0};
    sheet_add(&app->detail, STYLE_DIM, 0, "Heaviest stack, innermost first:");
    model_unwind(&app->model, site, &frames);
    size_t end = frames.count;
    for (size_t start; end > 0 && app->detail.lines.count < MOST_STACK_LINES; end = start) {
        uint32_t frame = frames.items[end - 1];
        for (start = end; app->model.folds.libraries && start > 0; start--)
            if (frames.items[start - 1] == kept ||
                !folding_is_foreign(app_classifier(app), frames.items[start - 1]))
                break;
        if (end - start > 1) {
            add_fold(app, &frames, start, end);
            continue;
        }
        for (start = end - 1; start > 0 && frames.items[start - 1] == frame;)
            start--;
        g_autofree char *times =
            g_strdup_printf("  x%s", quantity_count((int64_t)(end - start)).text);
        notes_add_label(app, "  ", frame, end - start > 1 ? times : "");
    }
    if (end > 0)
        sheet_add(&app->detail, STYLE_DIM, 0, "  ... %zu more frames", end);
    array_free(&frames);
}
