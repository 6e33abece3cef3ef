#include "tui/actions.h"

#include "base/output.h"
#include "base/text.h"
#include "render/page/page.h"
#include "tui/detail.h"
#include "tui/menus.h"
#include "tui/views.h"

static void flip(struct app *app, bool *choice, const char *on, const char *off) {
    struct subject subject = view_subject(app);
    *choice = !*choice;
    model_changed(&app->model, CHANGED_FOLDS);
    app_say(app, "%s", *choice ? on : off);
    app->tree.is_placed = false;
    app->flame.selected.count = app->flame.zoom_depth = 0;
    if (choice != &app->model.inverted && app->has_chosen && subject.frame &&
        views[app->view]->is_tree)
        view_locate(app, subject);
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
    struct range chosen = app_selection(app)->range;
    if (app->view == VIEW_LEAKS && app->model.is_moment)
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

static void quit(struct app *app) {
    app->request = REQUEST_QUIT;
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
    {"1-6 Tab", "Go to a view; the selection comes along", NULL},
    {"arrows hjkl", "Move; PgUp, PgDn, Home and End too", NULL},
    {"Enter", "Open a branch, zoom into a bar, or show the detail pane", NULL},
    {"d", "Show or hide the detail pane; J and K scroll it", app_toggle_detail},
    {"/", "Filter by function or file while typing; Esc clears it", begin_filter},
    {"s", "Sort by the next column", NULL},
    {"a", "List small sites too", NULL},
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
    {"q Esc", "Go back; with nothing to go back from, q quits", NULL},
    {"Q", "Quit", quit},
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
