#include "tui/carry.h"

#include "tui/views.h"

static uint32_t carry_frame(struct app *to, const struct app *from, uint32_t id) {
    const struct catalog *earlier = &app_profile(from)->catalog;
    struct catalog *catalog = &to->model.analysis->profile.catalog;
    struct frame frame = earlier->frames.items[id];
    frame.function = names_intern(&catalog->names, catalog_function(earlier, id));
    frame.file = names_intern(&catalog->names, catalog_file(earlier, id));
    frame.module = names_intern(&catalog->names, catalog_module(earlier, id));
    return id == FRAME_NONE ? FRAME_NONE : catalog_frame(catalog, frame);
}

static void carry_path(struct app *to, id_array *path, const struct app *from,
                       const id_array *earlier) {
    path->count = 0;
    for (size_t i = 0; i < earlier->count; i++)
        array_push(path, carry_frame(to, from, earlier->items[i]));
}

static bool is_same_process(const struct process *a, const struct process *b) {
    return a->pid == b->pid &&
           facts_int(a->facts, FACT_START_NS) == facts_int(b->facts, FACT_START_NS);
}

static bool is_same_run(const struct app *a, const struct app *b) {
    return is_same_process(app_profile(a)->processes.items[0], app_profile(b)->processes.items[0]);
}

static struct who carry_who(const struct profile *to, const struct profile *from, struct who who) {
    for (uint32_t i = 0; who.kind == WHO_PROCESS && i < to->processes.count; i++)
        if (is_same_process(to->processes.items[i], from->processes.items[who.id]))
            return (struct who){WHO_PROCESS, i};
    for (uint32_t i = 0; who.kind == WHO_THREAD && i < to->threads.count; i++) {
        struct profile_thread a = to->threads.items[i], b = from->threads.items[who.id];
        if (a.id == b.id &&
            is_same_process(to->processes.items[a.process], from->processes.items[b.process]))
            return (struct who){WHO_THREAD, i};
    }
    return (struct who){WHO_ALL, 0};
}

static struct range carry_range(const struct profile *to, const struct profile *from,
                                struct range range) {
    size_t last = ticks_at(to, from->ticks.items[range.last].end_ns);
    size_t first = range.first ? ticks_at(to, ticks_start_ns(from, range.first) + 1) : 0;
    return (struct range){MIN(first, last), last};
}

/* A range from the command line is the new reading's own, and may reach further now. */
static void carry_time(struct app *to, struct app *from) {
    const struct profile *later = app_profile(to), *earlier = app_profile(from);
    if (!from->timeline.is_moved || !is_same_run(to, from))
        return;
    to->timeline.is_moved = true;
    to->timeline.is_set = from->timeline.is_set;
    to->timeline.anchor = carry_range(later, earlier, from->timeline.anchor);
    to->timeline.cursor = carry_range(later, earlier, from->timeline.cursor);
    to->model.is_moment = from->model.is_moment;
    app_selection(to)->range = from->timeline.is_set
                                   ? carry_range(later, earlier, app_selection(from)->range)
                                   : ticks_all(later);
}

static const struct metric *carry_metric(struct app *to, const struct metric *metric) {
    const struct metric *found = profile_metric(app_profile(to), metric->name);
    return found ? found : app_selection(to)->metric;
}

void carry_choices(struct app *to, struct app *from) {
    struct model *model = &to->model;
    to->detour = (struct detour){0};
    g_clear_pointer(&model->only, g_free);
    if (from->detour.metric && view_applies(to, VIEW_LEAKS)) {
        to->detour = from->detour;
        to->detour.metric = carry_metric(to, from->detour.metric);
        to->detour.row.frame = carry_frame(to, from, from->detour.row.frame);
    }
    app_selection(to)->metric = carry_metric(to, app_selection(from)->metric);
    carry_time(to, from);
    model->analysis->outline.split_threads = from->model.analysis->outline.split_threads;
    if (from->has_folded)
        model->folds = from->model.folds;
    model->inverted = from->model.inverted;
    g_string_assign(model->query, from->model.query->str);
    model_changed(model, CHANGED_SPLIT);
    model_changed(model, CHANGED_QUERY);
    model_choose(model, carry_who(app_profile(to), app_profile(from), from->model.who));
}

static void carry_table(struct app *to, struct app *from, enum view_id view) {
    struct table *table = &to->tables[view];
    const struct table *earlier = &from->tables[view];
    table->list = earlier->list;
    table->sort = earlier->sort;
    table->has_place = earlier->has_place;
    table->frame = carry_frame(to, from, earlier->frame);
    table->twin = earlier->twin;
    table->is_sorted = false;
    to->panes[view] = from->panes[view];
}

void carry_places(struct app *to, struct app *from) {
    for (enum view_id view = 0; view < VIEWS; view++)
        carry_table(to, from, view);
    if (view_applies(to, from->view))
        to->view = from->view;
    else if (!view_applies(to, to->view))
        to->view = VIEW_TREE;
    to->mode = from->mode == MODE_MENU ? MODE_BROWSE : from->mode;
    to->lists_all = from->lists_all;
    to->has_chosen = from->has_chosen;
    to->has_folded = from->has_folded;

    carry_path(to, &to->tree.level, from, &from->tree.level);
    to->tree.is_placed = from->tree.is_placed && from->has_chosen;
    to->tree.entered = from->tree.entered;
    to->tree.generation = to->model.generation - 1;
    carry_path(to, &to->flame.selected, from, &from->flame.selected);
    to->flame.zoom_depth = from->flame.zoom_depth;
    to->flame.top_depth = from->flame.top_depth;

    to->info.list = from->info.list;
    to->help.list = from->help.list;
    to->detail.list = from->detail.list;
    to->detailed.frame = carry_frame(to, from, from->detailed.frame);
    to->detailed.row = from->detailed.row;

    g_clear_pointer(&to->message, g_free);
    if (!is_same_run(to, from))
        app_say(to, "The capture was replaced by that of another run.");
    else if (profile_is_live(app_profile(from)) && !profile_is_live(app_profile(to)))
        app_say(to, "The capture has ended.");
    else if (!from->is_unreadable)
        to->message = g_strdup(from->message);
}
