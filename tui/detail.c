#include "tui/detail.h"

#include "render/wording.h"
#include "tui/views.h"

enum { MOST_NEIGHBOURS = 5, MOST_STACK_LINES = 500, ROOMY_HEIGHT = 20 };

uint32_t detail_line_frame(struct app *app, struct subject *subject) {
    struct model *model = &app->model;
    if (subject->site != NO_SITE)
        return subject->frame;
    uint32_t found = subject->frame;
    id_array frames = {0};
    subject->site = model_heaviest_site(model, subject->frame);
    if (subject->site != NO_SITE)
        model_unwind(model, subject->site, &frames);
    for (size_t i = 0; i < frames.count; i++)
        if (model_function(model, frames.items[i]) == subject->frame)
            found = frames.items[i];
    array_free(&frames);
    return found;
}

static void add_verdict(struct app *app, const struct leak_line *leak_line) {
    g_autofree char *reason = wording_reason(&model_leaks(&app->model)->lines, leak_line);
    g_autofree char *blocks = wording_blocks(app_profile(app), leak_line->left);
    int64_t rate =
        profile_has_real_clock(app_profile(app)) ? leak_line->judgement.bytes_per_second : 0;
    g_autofree char *pace =
        rate ? g_strdup_printf(" (%s/s)", quantity_change("bytes", rate).text) : g_strdup("");
    g_autofree char *text =
        g_strdup_printf("%c%s%s. Left %s.", g_ascii_toupper(*reason), reason + 1, pace, blocks);
    sheet_add_wrapped(&app->detail, STYLE_PLAIN, "", 0, text);
}

static void add_source(struct app *app, uint32_t frame, int reach) {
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

static void add_label(struct app *app, const char *before, uint32_t frame, const char *after) {
    size_t name_bytes, width = app->detail.width;
    g_autofree char *label =
        wording_label(app_classifier(app), frame,
                      width - MIN(width, strlen(before) + strlen(after)), &name_bytes);
    bool mine = classify(app_classifier(app), frame).origin == ORIGIN_MINE;
    sheet_add(&app->detail, STYLE_PLAIN, mine ? strlen(before) + name_bytes : 0, "%s%s%s", before,
              label, after);
}

static void add_neighbours(struct app *app, uint32_t function) {
    static const char *const verbs[2][2] = {{"called by", "calls"}, {"held by", "holds"}};
    bool by_path = app_selection(app)->metric->is_by_path;
    function_rows sides[2] = {0};
    model_neighbours(&app->model, function, &sides[0], &sides[1]);
    for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
        for (size_t i = 0; i < MIN(sides[side].count, MOST_NEIGHBOURS); i++) {
            const struct function_row *row = &sides[side].items[i];
            g_autofree char *before = g_strdup_printf("%-9s %9s  ", i ? "" : verbs[by_path][side],
                                                      view_value(app, row->total.value).text);
            add_label(app, before, row->frame, "");
        }
        if (sides[side].count > MOST_NEIGHBOURS)
            sheet_add(&app->detail, STYLE_DIM, 0, "%21sand %zu more", "",
                      sides[side].count - MOST_NEIGHBOURS);
        array_free(&sides[side]);
    }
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

static void add_stack(struct app *app, uint32_t site, uint32_t kept) {
    id_array frames = {0};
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
        add_label(app, "  ", frame, end - start > 1 ? times : "");
    }
    if (end > 0)
        sheet_add(&app->detail, STYLE_DIM, 0, "  ... %zu more frames", end);
    array_free(&frames);
}

static void add_lines(struct app *app, struct subject subject, bool roomy) {
    bool is_function = subject.site == NO_SITE;
    uint32_t frame = detail_line_frame(app, &subject);
    if (subject.leak_line)
        add_verdict(app, subject.leak_line);
    if (is_function)
        add_neighbours(app, subject.frame);
    add_source(app, frame, roomy ? 4 : 1);
    if (subject.site == NO_SITE)
        return;
    if (roomy)
        sheet_add(&app->detail, STYLE_PLAIN, 0, " ");
    if (roomy || !subject.leak_line)
        sheet_add(&app->detail, STYLE_DIM, 0, "Heaviest stack, innermost first:");
    add_stack(app, subject.site, frame);
}

void detail_draw(struct app *app, struct canvas *canvas, struct area area) {
    struct subject subject = view_subject(app);
    struct pen rule = canvas_pen(canvas, area_take_top(&area, 1), 0), lead = pen_take(&rule, 2);
    area_take_right(&area, 1);
    area = area_take_right(&area, area.width - 1);
    if (subject.frame != app->detailed.frame || subject.site != app->detailed.site)
        app->detail.list = (struct list){0};
    app->detailed = subject;
    sheet_begin(&app->detail, area.width);
    if (subject.frame)
        add_lines(app, subject, area.height >= ROOMY_HEIGHT);
    size_t below = sheet_draw(&app->detail, canvas, area);
    pen_fill(&lead, STYLE_DIM, "─", "-");
    if (below)
        pen_put_right(&rule, STYLE_DIM, " J: %zu more ", below);
    if (subject.frame) {
        pen_take(&rule, 1);
        view_put_label(app, &rule, subject.frame, 0);
        pen_take(&rule, 1);
    }
    pen_fill(&rule, STYLE_DIM, "─", "-");
}
