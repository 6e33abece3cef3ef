#include "tui/tui.h"

#include "tui/actions.h"

static void edit(struct app *app) {
    g_auto(GStrv) words = actions_editor_command(app);
    struct error err;
    if (words && !terminal_run(words, &err))
        app_say(app, "%s", err.message);
    app->request = REQUEST_NOTHING;
}

/* Repeats of a key in time are taken without drawing, so that holding it does not run on. Returns
 * the input that came after them. */
static struct input take_input(struct app *app, struct input input) {
    struct input next;
    do {
        app_take(app, input);
        next = app->request ? (struct input){.key = INPUT_NOTHING} : terminal_read(false);
    } while (next.key == input.key && input.key < 0x80 && strchr("[]{}", input.key));
    return next;
}

bool tui_run(struct analysis *analysis, const struct app_options *options, struct error *err) {
    struct app app;
    struct canvas canvas = {0};
    struct input waiting = {.key = INPUT_NOTHING};
    app_init(&app, analysis, options);
    bool ok = terminal_open(err);
    while (ok && app.request != REQUEST_QUIT) {
        terminal_clear(&canvas);
        layout_draw(&app, &canvas);
        ok = profile_check(&analysis->profile, err) &&
             (!options->baseline || profile_check(&options->baseline->profile, err));
        if (!ok)
            break;
        terminal_show(&canvas);
        waiting = take_input(&app, waiting.key == INPUT_NOTHING ? terminal_read(true) : waiting);
        if (app.request == REQUEST_EDIT)
            edit(&app);
    }
    terminal_close();
    canvas_free(&canvas);
    app_free(&app);
    return ok;
}
