#include "tui/actions.h"

#include "base/output.h"
#include "base/text.h"
#include "render/page/page.h"
#include "tui/detail.h"
#include "tui/detour.h"
#include "tui/menus.h"
#include "tui/views.h"

/* Zooms into the bar of that function on the way to the selection, if there still is one. */
static void zoom_again(struct app *app, uint32_t frame) {
    const id_array *path = &app->flame.selected;
    for (size_t i = 0; i < path->count && !app->flame.zoom_depth; i++)
        if (model_function(&app->model, path->items[i]) == model_function(&app->model, frame))
            app->flame.zoom_depth = (uint32_t)i + 1;
}

static void flip(struct app *app, bool *choice, const char *on, const char *off) {
    struct subject subject = view_subject(app);
    size_t zoom = MIN(app->flame.zoom_depth, app->flame.selected.count);
    uint32_t zoomed = zoom ? app->flame.selected.items[zoom - 1] : FRAME_NONE;
    *choice = !*choice;
    app->has_folded = true;
    model_changed(&app->model, CHANGED_FOLDS);
    app_say(app, "%s", *choice ? on : off);
    app->tree.is_placed = false;
    app->flame.selected.count = app->flame.zoom_depth = 0;
    if (choice != &app->model.inverted && app->has_chosen && subject.frame &&
        views[app->view]->is_tree)
        view_locate(app, subject);
    if (zoomed)
        zoom_again(app, zoomed);
}

static void flip_libraries(struct app *app) {
    flip(app, &app->model.folds.libraries, "Library frames are folded.",
         "Library frames are shown.");
}

static void flip_imports(struct app *app) {
    flip(app, &app->model.folds.imports, "Imports are pooled.",
         "Imports are shown by their stacks.");
}

static void flip_recursion(struct app *app) {
    flip(app, &app->model.folds.recursion, "Recursion is folded.", "Recursion is shown.");
}

static void invert(struct app *app) {
    if (!views[app->view]->is_tree)
        view_switch(app, VIEW_TREE);
    flip(app, &app->model.inverted, "Innermost functions come first.", "Callers come first.");
}

static void list_all(struct app *app) {
    const struct table_source *table = views[app->view]->table;
    size_t row = table ? table_selected(app, table) : NO_TABLE_ROW;
    app->lists_all = !app->lists_all;
    app->tables[VIEW_LEAKS].is_sorted = false;
    if (row != NO_TABLE_ROW)
        table_select(app, table, row);
}

/* The selected row of Leaks, which the cursor then keeps to; NULL in another view. */
static const struct leak_row *leave_row(struct app *app, size_t *index) {
    *index = app->view == VIEW_LEAKS ? table_selected(app, leaks_view.table) : NO_TABLE_ROW;
    if (*index == NO_TABLE_ROW)
        return NULL;
    table_select(app, leaks_view.table, *index);
    return &model_leak_rows(&app->model)->items[*index];
}

static void show_stacks(struct app *app) {
    size_t index;
    const struct leak_row *row = leave_row(app, &index);
    if (!row || row->kind == ROW_FORMER) {
        app_say(app, row ? "Those stacks are in the baseline." : "Select a row of Leaks first.");
        return;
    }
    struct subject subject = view_subject(app);
    detour_to_stacks(app, index);
    app->view = VIEW_FLAME;
    view_locate(app, subject);
}

/* The step that ends the path to the row's blocks; FRAME_NONE if that is not known. */
static uint32_t holder_of(struct app *app, const struct leak_row *row) {
    const struct finding *finding = leak_row_finding(row, model_leaks(&app->model));
    const struct catalog *catalog = &app_profile(app)->catalog;
    for (uint32_t frame = 1; row->kind == ROW_LOST && frame < catalog->frames.count; frame++)
        if (census_is_step(catalog, frame) &&
            g_str_equal(catalog_function(catalog, frame), "(lost)"))
            return frame;
    return finding ? finding->holder.step : FRAME_NONE;
}

static void show_holders(struct app *app) {
    if (!profile_metric(app_profile(app), METRIC_HELD)) {
        app_say(app, "This capture has no census, so what holds its memory is unknown.");
        return;
    }
    size_t index;
    const struct leak_row *row = leave_row(app, &index);
    uint32_t step = row ? holder_of(app, row) : FRAME_NONE;
    detour_to_holders(app);
    app->view = VIEW_FLAME;
    if (step && model_heaviest_site(&app->model, step) != NO_SITE)
        view_locate(app, (struct subject){step, NO_SITE, FRAME_NONE});
    else if (step && !model_is_uncounted(&app->model))
        app_say(app, "Its holder was empty at the last census; [ goes back in time.");
}

static char *unused_name(const char *path) {
    int stem = (int)(strlen(path) - strlen(".html"));
    char *name = g_strdup(path);
    for (int number = 2; g_file_test(name, G_FILE_TEST_EXISTS); number++) {
        g_free(name);
        name = g_strdup_printf("%.*s-%d.html", stem, path, number);
    }
    return name;
}

static void write_page(struct app *app) {
    g_autofree char *path = unused_name(app->options.page_path);
    struct page_options options = {.tab = views[app->view]->page_tab,
                                   .inverted = app->model.inverted,
                                   .most_bytes = PAGE_USUAL_BYTES,
                                   .source_policy = app->options.source_policy,
                                   .suppressions = app->options.suppressions,
                                   .baseline = app->options.baseline};
    struct output output;
    struct error err;
    if (model_is_uncounted(&app->model)) {
        app_say(app, "There is no census in this range to write a page of.");
        return;
    }
    struct range chosen = app_selection(app)->range;
    if ((app->view == VIEW_LEAKS || app->view == VIEW_WORKERS) && app->model.is_moment)
        app_selection(app)->range.first = 0;
    if (options.baseline)
        model_align_baseline(&app->model);
    if (output_open(&output, path, false, &err) &&
        page_write(app->model.analysis, &options, output.file, &err) &&
        output_commit(&output, &err))
        app_say(app, "Wrote %s", path);
    else
        app_say(app, "%s", err.message);
    output_close(&output);
    app_selection(app)->range = chosen;
}

char **actions_editor_command(struct app *app) {
    /* These take FILE:LINE, some after a flag. The others take +LINE FILE. */
    static const char *const with_colon[] = {"hx", "subl", "zed", NULL};
    static const char *const with_flag[] = {"code", "codium", "cursor", NULL};
    struct subject subject = view_subject(app);
    uint32_t frame = subject.frame ? detail_line_frame(app, &subject) : FRAME_NONE;
    if (sources_file(&app->model.sources, subject.keeper))
        frame = subject.keeper;
    const struct source_file *file = sources_file(&app->model.sources, frame);
    const char *editor = g_getenv("EDITOR");
    editor = editor && *editor ? editor : g_getenv("VISUAL");
    g_auto(GStrv) given = NULL;
    if (!file || !g_shell_parse_argv(editor && *editor ? editor : "vi", NULL, &given, NULL)) {
        app_say(app, file ? "$EDITOR is not a command." : "There is no source file to open here.");
        return NULL;
    }
    int line = MAX(app_profile(app)->catalog.frames.items[frame].line, 1);
    bool flag = g_strv_contains(with_flag, text_basename(*given));
    bool colon = flag || g_strv_contains(with_colon, text_basename(*given));
    g_autofree char *place =
        colon ? g_strdup_printf("%s:%d", file->path, line) : g_strdup_printf("+%d", line);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)given);
    if (flag)
        g_strv_builder_add(words, "--goto");
    g_strv_builder_add_many(words, place, colon ? NULL : file->path, NULL);
    return g_strv_builder_end(words);
}

static void ask_for_editor(struct app *app) {
    app->request = REQUEST_EDIT;
}

static void begin_filter(struct app *app) {
    app->mode = views[app->view]->caption ? MODE_FILTER : MODE_BROWSE;
}

static void show_help(struct app *app) {
    app->mode = MODE_HELP;
}

/* A row without an action is handled by a view or by the timeline. */
static const struct action {
    const char *keys, *help;
    void (*act)(struct app *app);
} actions[] = {
    {"1-7 Tab", "Go to a view; the selection comes along. 2 again: the tree", NULL},
    {"arrows hjkl", "Move; PgUp, PgDn, Home and End too", NULL},
    {"Enter", "Open a branch, zoom into a bar, or show the detail pane", NULL},
    {"d", "Show or hide the detail pane; J and K scroll it", app_toggle_detail},
    {"/", "Filter by function or file while typing; Esc clears it", begin_filter},
    {"S", "Flame graph of the stacks of a row of Leaks", show_stacks},
    {"H", "Flame graph of what holds the memory", show_holders},
    {"s", "Sort by the next column", NULL},
    {"a", "List all: small sites, and every caller", list_all},
    {"[ ]", "Move the cursor, or the range, in time", NULL},
    {"{ }", "Stretch the cursor into a range; 0 gives the whole run", NULL},
    {"p P", "Go to the peak of the heap, or of RSS", NULL},
    {"m", "Choose the metric", menus_offer_metrics},
    {"t", "Choose a thread or process", menus_offer_threads},
    {"v", "Invert the tree: innermost functions first", invert},
    {"f", "Fold or unfold libraries", flip_libraries},
    {"i", "Fold or unfold imports", flip_imports},
    {"r", "Fold or unfold recursion", flip_recursion},
    {"e", "Open $EDITOR at the selected line", ask_for_editor},
    {"w", "Write this view as an HTML page", write_page},
    {"mouse", "Click a view, row or bar; drag on the timeline; scroll", NULL},
    {"?", "This help", show_help},
    {"q Esc Q", "Go back; with nothing to go back from, q quits. Q quits", NULL},
};

bool actions_take(struct app *app, int key) {
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
        if (actions[i].act && key == *actions[i].keys) {
            actions[i].act(app);
            return true;
        }
    }
    return false;
}

void actions_describe(struct sheet *help) {
    enum { KEYS_WIDTH = 14 };
    for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
        sheet_add_wrapped(help, STYLE_PLAIN, actions[i].keys, KEYS_WIDTH, actions[i].help);
}
