/* The table of views. A new one is a file in views/ and a row in view.c. */
#pragma once

#include "analysis/leaks/leak_lines.h"
#include "base/quantity.h"
#include "tui/screen/canvas.h"
#include "tui/screen/input.h"

struct app;
struct table_source;

enum view_id { VIEW_LEAKS, VIEW_TREE, VIEW_FLAME, VIEW_FUNCTIONS, VIEW_INFO, VIEW_COMPARE, VIEWS };

/* What is selected, in terms that every view and the detail pane share. */
struct subject {
    uint32_t frame;
    uint32_t site;                     /* the heaviest that it has; NO_SITE to have it looked for */
    const struct leak_line *leak_line; /* if it is a line of the leak report */
};

/* A view with a `table` of functions may leave out everything from `draw` on. */
struct view {
    const char *name;
    const char *page_tab;
    bool is_tree; /* it can be inverted and folded */
    const struct table_source *table;
    bool (*applies)(const struct app *app); /* NULL: always */
    char *(*caption)(struct app *app);      /* NULL: it has no caption, and no detail pane */
    void (*draw)(struct app *app, struct canvas *canvas, struct area area);
    bool (*take)(struct app *app, struct input input); /* false if it has no use for the input */
    struct subject (*subject)(struct app *app);
    void (*locate)(struct app *app, struct subject subject); /* selects what another view had */
    const char *(*hints)(struct app *app);                   /* "key does|key does" */
};

extern const struct view leaks_view, tree_view, flame_view, functions_view, info_view, compare_view;
extern const struct view *const views[VIEWS];

bool view_applies(const struct app *app, enum view_id view);

/* The current view's own function, or what a table does by default. */
void view_draw(struct app *app, struct canvas *canvas, struct area area);
bool view_take(struct app *app, struct input input);
struct subject view_subject(struct app *app); /* its frame is FRAME_NONE if nothing is selected */
void view_locate(struct app *app, struct subject subject);
const char *view_hints(struct app *app);

/* "80.4 MB in 790 blocks at the peak"; for a tree, what the query leaves of it. */
MUST_CHECK char *view_caption(struct app *app);

/* In the selection's unit, with a plus sign if the metric has signs. */
struct quantity view_value(struct app *app, int64_t value);

/* "" if the metric has signs, where a share would mislead. */
struct quantity view_share(struct app *app, int64_t value);

/* A frame's name and place. The place is shortened first. */
void view_put_label(struct app *app, struct pen *pen, uint32_t frame, uint32_t repeats);

/* A level bar: as much of the room as `value` is of `whole`. */
void view_put_bar(struct pen *pen, int64_t value, int64_t whole);

/* The functions on the way to a branch, as many of the last as fit. */
void view_put_path(struct app *app, struct pen pen, uint32_t branch);

/* The branch that shows what another view had selected; BRANCH_ROOT if the tree lacks it. */
uint32_t view_find_branch(struct app *app, struct subject subject);
