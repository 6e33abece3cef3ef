/* The table of views, and calls to whichever is the current one. */
#pragma once

#include "tui/view.h"

extern const struct view *const views[VIEWS];

bool view_applies(const struct app *app, enum view_id view);

/* The first other view with that key that applies; VIEWS if there is none. */
enum view_id view_of_key(const struct app *app, int key);

/* Makes it the current one, if it applies. The selection comes along. */
void view_switch(struct app *app, enum view_id view);

/* The current view's own function, or what a table does by default. */
void view_draw(struct app *app, struct canvas *canvas, struct area area);
bool view_take(struct app *app, struct input input);
struct subject view_subject(struct app *app); /* its frame is FRAME_NONE if nothing is selected */
void view_locate(struct app *app, struct subject subject);
const char *view_hints(struct app *app);
