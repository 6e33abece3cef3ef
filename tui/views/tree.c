/* The tree one level at a time. */
#include "tui/view.h"

enum { BAR_WIDTH = 10, LONGEST_CHAIN = 1000 };

static struct branch opened(struct app *app, uint32_t id) {
    return *branches_open(model_branches(&app->model), id);
}

/* The child that has more than `least` of a branch's weight; BRANCH_ROOT if none has. */
static uint32_t child_above(struct app *app, uint32_t id, int64_t least) {
    struct branch branch = opened(app, id);
    const struct branch *all = model_branches(&app->model)->all.items;
    return branch.child_count && all[branch.first_child].weight > least ? branch.first_child
                                                                        : BRANCH_ROOT;
}

static void show_level(struct app *app, uint32_t level, uint32_t frame) {
    branches_path(model_branches(&app->model), level, &app->tree.level);
    app->tree.is_placed = true;
    app->tree.branch = level;
    app->tree.generation = app->model.generation;
    table_reset(app, frame);
}

/* Passes over the levels at which one child has nearly everything. */
static void enter(struct app *app, uint32_t id) {
    int64_t nearly_all = (int64_t)((double)opened(app, id).weight * 0.99);
    for (uint32_t child;
         (child = child_above(app, id, nearly_all)) && opened(app, child).child_count;)
        id = child;
    show_level(app, id, FRAME_NONE);
}

static uint32_t level_id(struct app *app) {
    if (!app->tree.is_placed)
        enter(app, BRANCH_ROOT);
    if (app->tree.generation != app->model.generation) {
        app->tree.branch = branches_follow(model_branches(&app->model), &app->tree.level);
        app->tree.generation = app->model.generation;
    }
    return app->tree.branch;
}

static void leave(struct app *app) {
    uint32_t from = level_id(app), level = opened(app, from).parent;
    for (; level != BRANCH_ROOT && opened(app, level).child_count == 1;
         level = opened(app, level).parent)
        from = level;
    show_level(app, level, opened(app, from).frame);
}

/* The rows are the level's children, and then the level itself for what it holds on its own. */
static struct branch branch_at(struct app *app, size_t row) {
    struct branch level = opened(app, level_id(app));
    if (row < level.child_count)
        return model_branches(&app->model)->all.items[level.first_child + row];
    level.amount = level.own;
    return level;
}

static uint32_t child_at(struct app *app, size_t row) {
    struct branch level = opened(app, level_id(app));
    return row < level.child_count ? level.first_child + (uint32_t)row : BRANCH_ROOT;
}

static size_t count(struct app *app) {
    struct branch level = opened(app, level_id(app));
    return level.child_count + !amount_is_zero(level.own);
}

static uint32_t frame_at(struct app *app, size_t row) {
    return branch_at(app, row).frame;
}

static bool is_listed(struct app *app, size_t row) {
    (void)app;
    (void)row;
    return true; /* the query has already chosen the stacks */
}

static int64_t value_key(struct app *app, size_t row) {
    return magnitude(branch_at(app, row).amount.value);
}

static void draw_value(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_PLAIN, "%s", view_value(app, branch_at(app, row).amount.value).text);
}

static void draw_share(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_DIM, "%s", view_share(app, branch_at(app, row).amount.value).text);
}

static void draw_bar(struct app *app, size_t row, struct pen *pen) {
    view_put_bar(pen, branch_at(app, row).amount.value, opened(app, level_id(app)).weight);
}

static int64_t count_key(struct app *app, size_t row) {
    return magnitude(branch_at(app, row).amount.count);
}

static void draw_count(struct app *app, size_t row, struct pen *pen) {
    pen_put_right(pen, STYLE_DIM, "%s", quantity_count(branch_at(app, row).amount.count).text);
}

/* The innermost of the user's functions through which most of a branch passes. */
static uint32_t leads_to(struct app *app, uint32_t id) {
    uint32_t found = FRAME_NONE;
    int64_t half = opened(app, id).weight / 2;
    for (int step = 0;
         !app->model.inverted && step < LONGEST_CHAIN && (id = child_above(app, id, half)); step++)
        if (classify(app_classifier(app), opened(app, id).frame).origin == ORIGIN_MINE)
            found = opened(app, id).frame;
    return found;
}

static void draw_label(struct app *app, size_t row, struct pen *pen) {
    uint32_t child = child_at(app, row);
    if (child == BRANCH_ROOT) {
        pen_put(pen, STYLE_DIM, app->model.inverted ? "(no caller)" : "(itself)");
        return;
    }
    uint32_t end = leads_to(app, child);
    view_put_label(app, pen, opened(app, child).frame, opened(app, child).repeats);
    if (end && pen_room(pen) > 8) {
        pen_put(pen, STYLE_DIM, " > ");
        view_put_label(app, pen, end, 0);
    }
}

static const struct table_source source = {
    .columns = (const struct column[]){{"TOTAL", 9, 0, false, draw_value, value_key},
                                       {"", 5, 40, false, draw_share, NULL},
                                       {"", BAR_WIDTH, 60, true, draw_bar, NULL},
                                       {"", 12, 76, false, draw_count, count_key},
                                       {0}},
    .count = count,
    .frame = frame_at,
    .is_listed = is_listed,
    .label = draw_label,
    .ends_with_counts = true,
    .if_empty = "There is nothing in this selection.",
};

static void draw(struct app *app, struct canvas *canvas, struct area area) {
    view_put_path(app, canvas_pen(canvas, area_take_top(&area, area.height > 3), 0), level_id(app));
    table_draw(app, &source, canvas, area);
}

static bool take(struct app *app, struct input input) {
    size_t row = table_selected(app, &source);
    int key = input.key;
    if (key == INPUT_LEFT || key == INPUT_BACKSPACE || key == 'q') {
        /* `q` goes back to where the view began, and no further. */
        if (level_id(app) == BRANCH_ROOT || (key == 'q' && app->tree.entered == 0))
            return false;
        app->tree.entered -= app->tree.entered > 0;
        leave(app);
        return true;
    }
    if (key != INPUT_ENTER && key != INPUT_RIGHT &&
        !list_is_reclicked(&app->tables[VIEW_TREE].list, input))
        return table_take(app, &source, input);
    uint32_t child = row == NO_TABLE_ROW ? BRANCH_ROOT : child_at(app, row);
    app->has_chosen = true;
    if (child != BRANCH_ROOT && opened(app, child).child_count) {
        app->tree.entered++;
        enter(app, child);
    } else if (key != INPUT_RIGHT) {
        app_toggle_detail(app);
    }
    return true;
}

static struct subject subject(struct app *app) {
    size_t row = table_selected(app, &source);
    if (row == NO_TABLE_ROW)
        return (struct subject){0};
    return (struct subject){frame_at(app, row), branch_at(app, row).heaviest_site, FRAME_NONE};
}

static void locate(struct app *app, struct subject found) {
    uint32_t branch = app->has_chosen ? view_find_branch(app, found) : BRANCH_ROOT;
    if (branch != BRANCH_ROOT)
        show_level(app, opened(app, branch).parent, opened(app, branch).frame);
}

static const char *hints(struct app *app) {
    return level_id(app) == BRANCH_ROOT ? "Enter open|d detail" : "Enter open|Left up|d detail";
}

const struct view tree_view = {
    .name = "Tree",
    .key = '2',
    .page_tab = "flame",
    .is_tree = true,
    .caption = view_tree_caption,
    .draw = draw,
    .take = take,
    .subject = subject,
    .locate = locate,
    .hints = hints,
};
