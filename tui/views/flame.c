/* The tree as an icicle: callers above callees, each as wide as its amount. */
#include "tui/view.h"

enum { SHORTEST_LABEL = 3 };

static struct branch opened(struct app *app, uint32_t id) {
    return *branches_open(model_branches(&app->model), id);
}

static uint32_t selected_id(struct app *app) {
    return branches_follow(model_branches(&app->model), &app->flame.selected);
}

/* The branch that fills the width: the selected one or one of its callers. */
static uint32_t zoomed_id(struct app *app) {
    const id_array *path = &app->flame.selected;
    return branches_follow(model_branches(&app->model),
                           &(id_array){path->items, MIN(path->count, app->flame.zoom_depth), 0});
}

static void select_branch(struct app *app, uint32_t id) {
    branches_path(model_branches(&app->model), id, &app->flame.selected);
    app->flame.zoom_depth = MIN(app->flame.zoom_depth, (uint32_t)app->flame.selected.count);
}

static enum style style_of(struct app *app, const struct branch *branch) {
    static const enum style by_origin[ORIGINS] = {[ORIGIN_MINE] = STYLE_BAR_MINE,
                                                  [ORIGIN_PACKAGE] = STYLE_BAR_PACKAGE,
                                                  [ORIGIN_STDLIB] = STYLE_BAR_STDLIB,
                                                  [ORIGIN_SYSTEM] = STYLE_BAR_STDLIB,
                                                  [ORIGIN_NONE] = STYLE_BAR_NONE};
    if (profile_is_signed(app_profile(app), app_selection(app)->metric))
        return branch->amount.value < 0 ? STYLE_BAR_DOWN : STYLE_BAR_UP;
    if (branch->frame == FRAME_NONE)
        return STYLE_BAR_NONE;
    enum origin origin = classify(app_classifier(app), branch->frame).origin;
    bool native = app_profile(app)->catalog.frames.items[branch->frame].kind == FRAME_NATIVE;
    return native && origin != ORIGIN_SYSTEM ? STYLE_BAR_NATIVE : by_origin[origin];
}

static void draw_bar(struct app *app, struct pen pen, uint32_t id, bool selected) {
    struct branch branch = model_branches(&app->model)->all.items[id];
    struct pen whole = pen, edge = pen_take(&pen, 1);
    struct quantity value = view_value(app, branch.amount.value);
    const struct catalog *catalog = &app_profile(app)->catalog;
    const char *name = catalog_function(catalog, branch.frame);
    pen_fill(&edge, STYLE_PLAIN, selected ? ">" : "▏", selected ? ">" : "|");
    if ((size_t)pen_room(&pen) > strlen(name) + strlen(value.text) + 1)
        pen_put_right(&pen, STYLE_PLAIN, " %s", value.text);
    if (id == BRANCH_ROOT)
        pen_put(&pen, STYLE_PLAIN, "all");
    else if (pen_room(&pen) >= SHORTEST_LABEL && census_is_step(catalog, branch.frame) &&
             branch.depth > app->flame.zoom_depth && !app->model.inverted)
        pen_put(&pen, STYLE_PLAIN, "%s", name); /* the bars above spell the rest of its path */
    else if (pen_room(&pen) >= SHORTEST_LABEL)
        view_put_label(app, &pen, branch.frame, branch.repeats);
    pen_restyle(whole, selected ? STYLE_SELECTED : style_of(app, &branch));
}

/* Adds the boxes of a box's children. The one on the way to the selection gets at least a column,
 * so that the selection is always in view. */
static void add_children(struct app *app, struct flame_box box, uint32_t wanted_frame) {
    struct branch branch = opened(app, box.branch);
    const struct branch *children = model_branches(&app->model)->all.items + branch.first_child;
    double scale = box.area.width / (double)MAX(branch.weight, 1), passed = 0;
    int x = box.area.x, end = x + box.area.width;
    bool owes_column = box.leads_to_selection && wanted_frame;
    for (uint32_t i = 0; i < branch.child_count && x < end; i++) {
        bool leads = box.leads_to_selection && children[i].frame == wanted_frame;
        passed += (double)children[i].weight * scale;
        owes_column = owes_column && !leads;
        int width = CLAMP(box.area.x + (int)(passed + 0.5) - x, leads, end - x - owes_column);
        if (width > 0)
            array_push(
                &app->flame.boxes,
                (struct flame_box){{x, box.area.y + 1, width, 1}, branch.first_child + i, leads});
        x += width;
    }
}

/* Says what the colours in view mean, if there is room. */
static void draw_key(struct app *app, struct pen pen, struct area area) {
    static const char *const meanings[STYLES] = {
        [STYLE_BAR_MINE] = "yours",    [STYLE_BAR_PACKAGE] = "package",
        [STYLE_BAR_STDLIB] = "system", [STYLE_BAR_NATIVE] = "native",
        [STYLE_BAR_UP] = "grew",       [STYLE_BAR_DOWN] = "shrank"};
    bool shown[STYLES] = {0};
    for (size_t i = 0; i < app->flame.boxes.count; i++) {
        struct flame_box box = app->flame.boxes.items[i];
        if (area_has(area, box.area.x, box.area.y))
            shown[style_of(app, &model_branches(&app->model)->all.items[box.branch])] = true;
    }
    for (enum style style = STYLES; style-- > 0;)
        if (shown[style] && meanings[style] && pen_room(&pen) > (int)strlen(meanings[style]) + 3)
            pen_put_right(&pen, style, " %s ", meanings[style]);
}

static void draw(struct app *app, struct canvas *canvas, struct area area) {
    uint32_t selected = selected_id(app), zoomed = zoomed_id(app);
    struct pen status = canvas_pen(canvas, area_take_bottom(&area, area.height > 3), 0);
    if (zoomed != BRANCH_ROOT)
        view_put_path(app, canvas_pen(canvas, area_take_top(&area, area.height > 3), 0), zoomed);
    struct branch chosen = opened(app, selected);
    uint32_t height = (uint32_t)MAX(area.height, 1), zoom_depth = opened(app, zoomed).depth;
    uint32_t wanted_end = chosen.depth + 1 + (height > 2 && chosen.child_count);
    uint32_t *top = &app->flame.top_depth;
    *top = CLAMP(MAX(*top, wanted_end - MIN(wanted_end, height)), zoom_depth, chosen.depth);
    app->flame.boxes.count = 0;
    array_push(&app->flame.boxes,
               (struct flame_box){
                   {area.x, area.y - (int)(*top - zoom_depth), area.width, 1}, zoomed, true});
    for (size_t i = 0; i < app->flame.boxes.count; i++) {
        struct flame_box box = app->flame.boxes.items[i];
        uint32_t depth = model_branches(&app->model)->all.items[box.branch].depth;
        if (area_has(area, box.area.x, box.area.y))
            draw_bar(app, canvas_pen(canvas, box.area, 0), box.branch, box.branch == selected);
        if (box.area.y + 1 < area.y + area.height)
            add_children(app, box,
                         depth < chosen.depth ? app->flame.selected.items[depth] : FRAME_NONE);
    }
    app->flame.area = area;
    app->flame.generation = app->model.generation;
    pen_put(&status, STYLE_BOLD, " %s ", view_value(app, chosen.amount.value).text);
    pen_put(&status, STYLE_DIM, "%s  ", view_share(app, chosen.amount.value).text);
    if (selected != BRANCH_ROOT)
        view_put_label(app, &status, chosen.frame, chosen.repeats);
    draw_key(app, status, area);
}

/* Selects a bar, or zooms into it if it was selected. */
static bool click(struct app *app, struct input input) {
    if (!area_has(app->flame.area, input.x, input.y) ||
        app->flame.generation != app->model.generation)
        return false;
    for (size_t i = 0; i < app->flame.boxes.count; i++) {
        struct flame_box box = app->flame.boxes.items[i];
        if (!area_has(box.area, input.x, input.y))
            continue;
        if (box.branch == selected_id(app))
            app->flame.zoom_depth = opened(app, box.branch).depth;
        select_branch(app, box.branch);
    }
    return true;
}

/* The next branch at the same depth, within the zoom: a sibling, or else a cousin. */
static uint32_t beside(struct app *app, uint32_t id, int direction) {
    uint32_t depth = opened(app, id).depth, zoomed = zoomed_id(app);
    for (uint32_t at = id; at != zoomed;) {
        struct branch parent = opened(app, opened(app, at).parent);
        if (at + direction < parent.first_child ||
            at + direction >= parent.first_child + parent.child_count) {
            at = opened(app, at).parent;
            continue;
        }
        struct branch next = opened(app, at += direction);
        for (; next.depth < depth && next.child_count; next = opened(app, at))
            at = next.first_child + (direction < 0 ? next.child_count - 1 : 0);
        return at;
    }
    return id;
}

static bool take(struct app *app, struct input input) {
    uint32_t id = selected_id(app);
    struct branch branch = opened(app, id);
    int key = input.key;
    if (key == INPUT_UP || key == INPUT_WHEEL_UP)
        select_branch(app, branch.parent);
    else if (key == INPUT_DOWN || key == INPUT_WHEEL_DOWN)
        select_branch(app, branch.child_count ? branch.first_child : id);
    else if (key == INPUT_LEFT || key == INPUT_RIGHT)
        select_branch(app, beside(app, id, key == INPUT_LEFT ? -1 : 1));
    else if (key == INPUT_HOME)
        select_branch(app, BRANCH_ROOT);
    else if (key == INPUT_ENTER)
        app->flame.zoom_depth = branch.depth;
    else if ((key == 'q' || key == INPUT_ESCAPE || key == INPUT_BACKSPACE) && app->flame.zoom_depth)
        app->flame.zoom_depth = app->flame.top_depth =
            key == INPUT_BACKSPACE ? app->flame.zoom_depth - 1 : 0;
    else if (key != INPUT_PRESS || !click(app, input))
        return false;
    app->has_chosen = true;
    return true;
}

static struct subject subject(struct app *app) {
    struct branch branch = opened(app, selected_id(app));
    return (struct subject){branch.frame, branch.heaviest_site, FRAME_NONE};
}

static void locate(struct app *app, struct subject found) {
    app->flame.zoom_depth = app->flame.top_depth = 0;
    select_branch(app, view_find_branch(app, found));
}

static const char *hints(struct app *app) {
    return app->flame.zoom_depth ? "Enter zoom|Esc unzoom|d detail" : "Enter zoom|d detail";
}

const struct view flame_view = {
    .name = "Flame",
    .key = '3',
    .page_tab = "flame",
    .is_tree = true,
    .caption = view_tree_caption,
    .draw = draw,
    .take = take,
    .subject = subject,
    .locate = locate,
    .hints = hints,
};
