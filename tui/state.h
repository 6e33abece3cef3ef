/* The terminal UI's whole state, which the views and the screen around them read and change. */
#pragma once

#include "tui/model.h"
#include "tui/sheet.h"

struct app;

enum view_id {
    VIEW_LEAKS,
    VIEW_PEAK,
    VIEW_TREE,
    VIEW_FLAME,
    VIEW_FUNCTIONS,
    VIEW_INFO,
    VIEW_COMPARE,
    VIEW_WORKERS,
    VIEWS
};

/* What is selected, in terms that every view and the detail pane share. */
struct subject {
    uint32_t frame;
    uint32_t site;   /* the heaviest that it has; NO_SITE to have it looked for */
    uint32_t keeper; /* of a finding: the line that keeps it, and so the one to edit */
};

struct app_options {
    struct analysis *baseline;               /* or NULL */
    const struct suppressions *suppressions; /* the user's, or NULL */
    enum source_policy source_policy;
    const char *page_path; /* for `w`, which adds a number if the file exists */
    bool names_metric;     /* the command line did, so the tree is what the user came for */
};

enum mode { MODE_BROWSE, MODE_FILTER, MODE_HELP, MODE_MENU };
enum pane { PANE_USUAL, PANE_OPEN, PANE_CLOSED };

/* What the loop around the app must do next. */
enum request { REQUEST_NOTHING, REQUEST_EDIT, REQUEST_QUIT };

struct table {
    struct list list;
    id_array order; /* the source's rows */
    size_t sort;    /* how many times `s` was pressed */
    bool has_place; /* the user put the cursor on a row, which it keeps to */
    uint32_t frame; /* that row's */
    size_t twin;    /* how many of the source's rows before it have the same frame */
    bool is_sorted;
    unsigned generation; /* the model's, when it was */
};

struct timeline {
    struct area chart;   /* as last drawn; each column shows one bucket of ticks */
    struct range anchor; /* the end of the range that stays, and the one that moves */
    struct range cursor;
    bool is_set;                /* otherwise the range is the whole run */
    bool is_dragging, is_moved; /* the second: it is no longer as the command line had it */
    /* By tick, for the chosen processes. */
    struct epoch *sums;
    int64_t *samples;
    const struct metric *sampled; /* that `samples` is of */
    struct who who;               /* that both are of */
};

/* A visit from a row of Leaks to the flame graph of its stacks or its holders. */
struct detour {
    const struct metric *metric; /* to go back to; NULL if there is no such visit */
    struct leak_row row;         /* whose stacks alone are shown, by its kind and frame; or zeros */
    size_t twin;                 /* how many such rows come before it */
};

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
    struct detour detour;
    enum view_id view;
    enum mode mode;
    enum request request;
    char *message;      /* shown in place of the keys until the next input */
    bool is_unreadable; /* the capture is followed, and cannot be read any more */
    bool lists_all;
    bool is_unicode; /* the canvas, as last drawn */
    bool has_folded; /* the user has changed the folds from those that suit the capture */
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
    struct {
        uint32_t frame;
        size_t row; /* tells apart the rows of a table that share a frame */
    } detailed;     /* what `detail` was last about */
    struct menu menu;

    /* As last drawn, for the mouse. */
    struct area tabs[VIEWS], detail_area;
};

void app_say(struct app *app, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Shows the detail pane, or hides it. */
void app_toggle_detail(struct app *app);

/* Makes the cursor the range from the start up to it, which is what Leaks judges. */
void app_stretch_moment(struct app *app);

/* The first metric that takes a range of time, or NULL; and whether a range can be chosen. */
const struct metric *app_metric_with_ranges(const struct app *app);
bool app_has_ranges(const struct app *app);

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
