/* The processes, with those that leak first. Enter chooses one for every view. */
#include "base/text.h"
#include "render/notices.h"
#include "render/wording.h"
#include "tui/view.h"

static const struct worker_row *row_at(struct app *app, size_t row) {
    return &model_workers(&app->model)->items[row];
}

static const struct process *process_at(struct app *app, size_t row) {
    return app_profile(app)->processes.items[row_at(app, row)->process];
}

static const char *state_of(const struct process *process) {
    static const char *const words[ENDINGS] = {[ENDING_COMPLETE] = "complete",
                                               [ENDING_LOSSY] = "has gaps",
                                               [ENDING_KILLED] = "killed",
                                               [ENDING_DAMAGED] = "damaged"};
    if (process->is_live)
        return "live";
    return notices_end_is_assumed(process) ? "no end" : words[process->ending];
}

static bool ended_badly(const struct process *process) {
    return !process->is_live && process->ending != ENDING_COMPLETE;
}

static void draw_process(struct app *app, size_t row, struct pen *pen) {
    g_autofree char *name = wording_process(process_at(app, row));
    pen_put(pen, STYLE_BOLD, "%s", name);
}

static void draw_state(struct app *app, size_t row, struct pen *pen) {
    const struct process *process = process_at(app, row);
    pen_put(pen, ended_badly(process) ? STYLE_WARNING : STYLE_PLAIN, "%s", state_of(process));
}

/* After those that grow come those that ended badly. */
static int64_t growth_key(struct app *app, size_t row) {
    return row_at(app, row)->frame ? MAX(row_at(app, row)->growth_bytes, 1)
                                   : ended_badly(process_at(app, row)) - 1;
}

static void draw_growth(struct app *app, size_t row, struct pen *pen) {
    const struct worker_row *worker = row_at(app, row);
    if (worker->frame)
        pen_put_right(pen, STYLE_UP, "%s", quantity_change("bytes", worker->growth_bytes).text);
    else
        pen_put_right(pen, STYLE_DIM, worker->is_judged ? "none" : "unjudged");
}

static int64_t left_key(struct app *app, size_t row) {
    return row_at(app, row)->left_bytes;
}

static int64_t peak_key(struct app *app, size_t row) {
    return row_at(app, row)->peak_bytes;
}

static int64_t rss_key(struct app *app, size_t row) {
    return row_at(app, row)->rss_bytes;
}

static void draw_left(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_PLAIN, "%s", quantity_size(left_key(app, row)).text);
}

static void draw_peak(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_PLAIN, "%s", quantity_size(peak_key(app, row)).text);
}

static void draw_rss(struct app *app, size_t row, struct pen *pen) {
    if (rss_key(app, row))
        pen_put_right(pen, STYLE_PLAIN, "%s", quantity_size(rss_key(app, row)).text);
}

static void draw_label(struct app *app, size_t row, struct pen *pen) {
    if (row_at(app, row)->frame)
        view_put_label(app, pen, row_at(app, row)->frame, 0);
}

static size_t count(struct app *app) {
    return model_workers(&app->model)->count;
}

/* No row stands for a frame, so the cursor keeps to a row's number. */
static uint32_t frame_at(struct app *app, size_t row) {
    (void)app;
    (void)row;
    return FRAME_NONE;
}

static bool is_listed(struct app *app, size_t row) {
    const struct process *process = process_at(app, row);
    g_autofree char *name = wording_process(process);
    g_autofree char *words =
        g_strjoin(" ", name, state_of(process), text_basename(process->path), NULL);
    return strstr(words, app->model.query->str) ||
           (row_at(app, row)->frame && model_matches(&app->model, row_at(app, row)->frame));
}

static const struct table_source source = {
    .columns = (const struct column[]){{"PROCESS", 8, 0, true, draw_process, NULL},
                                       {"STATE", 8, 30, true, draw_state, NULL},
                                       {"GROWTH", 9, 0, false, draw_growth, growth_key},
                                       {"LEFT", 8, 50, false, draw_left, left_key},
                                       {"PEAK", 8, 66, false, draw_peak, peak_key},
                                       {"RSS", 8, 76, false, draw_rss, rss_key},
                                       {0}},
    .count = count,
    .frame = frame_at,
    .is_listed = is_listed,
    .label = draw_label,
    .label_title = "LEAK",
    .if_empty = "No process is chosen.",
};

static bool applies(const struct app *app) {
    return app_profile(app)->processes.count > 1 && leak_lines_metric(app_profile(app));
}

static char *caption(struct app *app) {
    size_t growing = 0, unjudged = 0, killed = 0;
    for (size_t row = 0; row < count(app); row++) {
        growing += row_at(app, row)->frame != FRAME_NONE;
        unjudged += !row_at(app, row)->is_judged;
        killed += !process_at(app, row)->is_live && process_at(app, row)->ending == ENDING_KILLED;
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%zu of %zu processes %s.", growing, count(app),
                    growing == 1 ? "has a leak" : "have a leak");
    if (unjudged)
        g_string_append_printf(text, " %zu cannot be judged.", unjudged);
    if (killed)
        g_string_append_printf(text, " %zu %s killed.", killed, killed == 1 ? "was" : "were");
    return g_string_free(text, FALSE);
}

static void describe(struct app *app) {
    enum { LABEL_WIDTH = 9 };
    size_t row = table_selected(app, &source);
    if (row == NO_TABLE_ROW)
        return;
    const struct process *process = process_at(app, row);
    g_autofree char *state = notices_state(process);
    sheet_add_wrapped(&app->detail, STYLE_PLAIN, "Capture", LABEL_WIDTH, process->path);
    sheet_add_wrapped(&app->detail, STYLE_PLAIN, "State", LABEL_WIDTH, state);
    sheet_add_wrapped(&app->detail, STYLE_PLAIN, "Command", LABEL_WIDTH,
                      facts_text(process->facts, FACT_COMMAND));
    if (row_at(app, row)->frame) {
        notes_add_label(app, "Leak     ", row_at(app, row)->frame, "");
        notes_add_statement(app, row_at(app, row)->frame, LABEL_WIDTH + 2);
    }
}

static bool take(struct app *app, struct input input) {
    size_t row = table_selected(app, &source);
    if (row == NO_TABLE_ROW ||
        (input.key != INPUT_ENTER && !list_is_reclicked(&app->tables[VIEW_WORKERS].list, input)))
        return false;
    struct who who = {WHO_PROCESS, row_at(app, row)->process};
    table_select(app, &source, row);
    g_string_truncate(app->model.query, 0); /* it was for finding the process */
    model_changed(&app->model, CHANGED_QUERY);
    model_choose(&app->model, who);
    app->tree.is_placed = false;
    app->view = VIEW_LEAKS;
    table_reset(app, FRAME_NONE);
    return true;
}

/* The cursor stays on its process. */
static void locate(struct app *app, struct subject found) {
    (void)app;
    (void)found;
}

static const char *hints(struct app *app) {
    (void)app;
    return "Enter choose|d detail";
}

const struct view workers_view = {
    .name = "Workers",
    .key = '7',
    .page_tab = "leaks",
    .is_report = true,
    .applies = applies,
    .caption = caption,
    .describe = describe,
    .table = &source,
    .take = take,
    .locate = locate,
    .hints = hints,
};
