/* The terminal UI's whole state. Inputs go in and a canvas comes out; no terminal is needed. */
#pragma once

#include "tui/model.h"
#include "tui/sheet.h"
#include "tui/table.h"
#include "tui/timeline.h"
#include "tui/view.h"

struct app_options {
    struct analysis *baseline; /* or NULL */
    enum source_policy source_policy;
    const char *page_path; /* for `w`, which adds a number if the file exists */
    bool names_metric;     /* the command line did, so the tree is what the user came for */
};

enum mode { MODE_BROWSE, MODE_FILTER, MODE_HELP, MODE_MENU };
enum pane { PANE_USUAL, PANE_OPEN, PANE_CLOSED };

/* What the loop around the app must do next. */
enum request { REQUEST_NOTHING, REQUEST_EDIT, REQUEST_QUIT };

struct menu_item {
    char *label;
    uint32_t kind, id;
};

struct menu {
    const char *title;
    ARRAY(struct menu_item) items;
    struct list list;
    void (*choose)(struct app *app, const struct menu_item *item);
};

struct flame_box {
    struct area area;
    uint32_t branch;
    bool leads_to_selection;
};

struct app {
    struct model model;
    struct app_options options;
    struct timeline timeline;
    enum view_id view;
    enum mode mode;
    enum request request;
    char *message; /* shown in place of the keys until the next input */
    bool lists_all;
    bool has_chosen; /* the user has moved the selection, so another view should follow it */

    struct table tables[VIEWS];
    enum pane panes[VIEWS];
    struct {
        id_array level; /* the path to the branch whose children are listed */
        bool is_placed;
        uint32_t branch; /* at the end of that path, in this generation of the model */
        unsigned generation, entered;
    } tree;
    struct {
        id_array selected; /* a path */
        uint32_t zoom_depth, top_depth;
        ARRAY(struct flame_box) boxes; /* as last drawn, in this area and generation */
        struct area area;
        unsigned generation;
    } flame;
    struct sheet detail, info, help;
    struct subject detailed; /* what `detail` was last about */
    struct menu menu;

    /* As last drawn, for the mouse. */
    struct area tabs[VIEWS], detail_area;
};

void app_init(struct app *app, struct analysis *analysis, const struct app_options *options);
void app_free(struct app *app);

void app_take(struct app *app, struct input input);
void app_draw(struct app *app, struct canvas *canvas);

void app_say(struct app *app, const char *format, ...) G_GNUC_PRINTF(2, 3);
void app_switch(struct app *app, enum view_id view);

/* Shows the detail pane, or hides it. */
void app_toggle_detail(struct app *app);

static inline struct selection *app_selection(struct app *app) {
    return &app->model.analysis->selection;
}

static inline struct classifier *app_classifier(struct app *app) {
    return &app->model.analysis->classifier;
}

static inline const struct profile *app_profile(const struct app *app) {
    return &app->model.analysis->profile;
}

/* NULL without a baseline. */
static inline const struct profile *app_baseline_profile(const struct app *app) {
    return app->model.baseline ? &app->model.baseline->profile : NULL;
}
