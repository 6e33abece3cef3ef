#include "tui/tui.h"

#include "tui/actions.h"

/* How long a follower may go unasked. */
enum { POLL_MS = 100 };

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
        next = app->request ? (struct input){.key = INPUT_NOTHING} : terminal_read(0);
    } while (next.key == input.key && input.key < 0x80 && strchr("[]{}", input.key));
    return next;
}

static bool show(struct app *app, struct canvas *canvas, struct error *err) {
    terminal_clear(canvas);
    layout_draw(app, canvas);
    if (!profile_check(app_profile(app), err) ||
        (app->model.baseline && !profile_check(app_baseline_profile(app), err)))
        return false;
    terminal_show(canvas);
    return true;
}

static struct input respond(struct app *app, struct input input) {
    struct input next = take_input(app, input);
    if (app->request == REQUEST_EDIT)
        edit(app);
    return next;
}

bool tui_run(const struct reading *reading, struct error *err) {
    struct app app;
    struct canvas canvas = {0};
    struct input waiting = {.key = INPUT_NOTHING};
    app_init(&app, reading->analysis, &reading->options);
    bool ok = terminal_open(err);
    while (ok && app.request != REQUEST_QUIT && (ok = show(&app, &canvas, err)))
        waiting = respond(&app, waiting.key == INPUT_NOTHING ? terminal_read(TERMINAL_FOR_EVER)
                                                             : waiting);
    terminal_close();
    canvas_free(&canvas);
    app_free(&app);
    return ok;
}

/* Until there is a reading. Gives false if the user has had enough. */
static bool wait_for_app(struct follower *follower, struct canvas *canvas) {
    for (bool is_due = true; !follower_app(follower);) {
        terminal_clear(canvas);
        if (is_due) {
            layout_draw_waiting(canvas, follower_failure(follower));
            terminal_show(canvas);
        }
        int key = terminal_read(POLL_MS).key;
        if (key == 'q' || key == 'Q' || key == INPUT_CLOSED)
            return false;
        is_due = follower_poll(follower, canvas) || key != INPUT_NOTHING;
    }
    return true;
}

bool tui_follow(const struct feed *feed, struct error *err) {
    if (!terminal_open(err)) {
        terminal_close();
        return false;
    }
    struct follower *follower = follower_new(feed);
    struct canvas canvas = {0};
    struct input waiting = {.key = INPUT_NOTHING};
    bool ok = true, goes_on = wait_for_app(follower, &canvas);
    while (goes_on && (ok = show(follower_app(follower), &canvas, err))) {
        while (!follower_poll(follower, &canvas) && waiting.key == INPUT_NOTHING)
            waiting = terminal_read(POLL_MS);
        waiting = respond(follower_app(follower), waiting);
        goes_on = follower_app(follower)->request != REQUEST_QUIT;
    }
    terminal_close();
    canvas_free(&canvas);
    follower_free(follower);
    return ok;
}
