/* What a view provides. A new one is a file in views/ and a row in views.c. */
#pragma once

#include "tui/cells.h"
#include "tui/notes.h"
#include "tui/table.h"

/* A view with a `table` of functions may leave out everything from `draw` on. */
struct view {
    const char *name;
    char key; /* views that share one take turns, and have one tab */
    const char *page_tab;
    bool is_tree;   /* it can be inverted and folded */
    bool is_report; /* it goes by its own figures, whichever metric is chosen */
    const struct table_source *table;
    bool (*applies)(const struct app *app); /* NULL: always */
    char *(*caption)(struct app *app);      /* a paragraph a line. NULL: none, and no detail pane */
    void (*describe)(struct app *app);      /* fills the detail pane; NULL: from the subject */
    void (*draw)(struct app *app, struct canvas *canvas, struct area area);
    bool (*take)(struct app *app, struct input input); /* false if it has no use for the input */
    struct subject (*subject)(struct app *app);
    void (*locate)(struct app *app, struct subject subject); /* selects what another view had */
    const char *(*hints)(struct app *app);                   /* "key does|key does" */
};

extern const struct view leaks_view, peak_view, tree_view, flame_view, functions_view, info_view,
    compare_view, workers_view;
