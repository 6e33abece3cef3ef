#include "tui/cells.h"

#include "base/text.h"
#include "render/wording.h"

static bool has_signs(struct app *app) {
    return profile_is_signed(app_selection(app)->profile, app_selection(app)->metric);
}

struct quantity view_value(struct app *app, int64_t value) {
    return (has_signs(app) ? quantity_change : quantity_in)(app_selection(app)->metric->unit,
                                                            value);
}

struct quantity view_share(struct app *app, int64_t value) {
    return has_signs(app) ? (struct quantity){""}
                          : quantity_share(value, model_total(&app->model).value);
}

char *view_caption(struct app *app) {
    g_autofree char *words = wording_selection(app_selection(app));
    g_autofree char *whose = view_narrowing(app);
    return g_strdup_printf("%s %s%s%s", view_value(app, model_total(&app->model).value).text, words,
                           *whose ? ", " : "", whose);
}

char *view_narrowing(struct app *app) {
    if (app_selection(app)->metric->is_by_path)
        return g_strdup(app->model.who.kind == WHO_THREAD ? "by all threads of the process" : "");
    if (!app->model.only)
        return g_strdup("");
    g_autofree char *label = wording_label(app_classifier(app), app->detour.row.frame, 60, NULL);
    return g_strdup_printf("only the %s of %s",
                           app->detour.row.kind == ROW_FINDING ? "leak" : "stacks", label);
}

/* What the fold of imports has taken from the functions that import. */
static int64_t pooled_imports(struct model *model) {
    struct branches *branches = model_branches(model);
    uint32_t found = branches_follow(branches, &(id_array){&model->owners.imports, 1, 0});
    return model->folds.imports && found != BRANCH_ROOT ? branches->all.items[found].amount.value
                                                        : 0;
}

char *view_tree_caption(struct app *app) {
    struct model *model = &app->model;
    g_autofree char *total = view_caption(app);
    GString *text = g_string_new(total);
    if (model->query->len) {
        int64_t matched = model_branches(model)->all.items[BRANCH_ROOT].amount.value;
        g_string_append_printf(text, "; %s matches", view_value(app, matched).text);
        if (!has_signs(app))
            g_string_append_printf(text, " (%s)", view_share(app, matched).text);
    }
    if (pooled_imports(model))
        g_string_append_printf(text, "; imports (%s) pooled",
                               view_value(app, pooled_imports(model)).text);
    if (model->inverted)
        g_string_append(text, ", innermost first");
    return g_string_free(text, FALSE);
}

void view_put_label(struct app *app, struct pen *pen, uint32_t frame, uint32_t repeats) {
    g_autofree char *times =
        repeats ? g_strdup_printf(" x%s", quantity_count((int64_t)repeats + 1).text) : g_strdup("");
    size_t name_bytes, room = (size_t)MAX(pen_room(pen) - (int)strlen(times), 0);
    g_autofree char *label = wording_label(app_classifier(app), frame, room, &name_bytes);
    bool mine = classify(app_classifier(app), frame).origin == ORIGIN_MINE;
    pen_put(pen, mine ? STYLE_BOLD : STYLE_PLAIN, "%.*s%s", (int)name_bytes, label, times);
    pen_put(pen, STYLE_DIM, "%s", label + name_bytes);
}

void view_put_bar(struct pen *pen, int64_t value, int64_t whole) {
    double share = (double)magnitude(value) / (double)MAX(whole, 1);
    struct pen filled = pen_take(pen, (int)(MIN(share, 1) * pen_room(pen) + 0.5));
    pen_fill(&filled, value < 0 ? STYLE_DOWN : STYLE_ACCENT, "■", "#");
}

void view_put_path(struct app *app, struct pen pen, uint32_t branch) {
    const struct branch *all = model_branches(&app->model)->all.items;
    g_autoptr(GString) text = g_string_new(NULL);
    for (; branch != BRANCH_ROOT && text->len < 4 * (size_t)pen_room(&pen);
         branch = all[branch].parent) {
        g_autofree char *name =
            wording_short_name(catalog_function(&app_profile(app)->catalog, all[branch].frame));
        g_string_prepend(g_string_prepend(text, name), app->model.inverted ? " < " : " > ");
    }
    g_string_prepend(text, "all");
    g_autofree char *fitted =
        text_fit(text->str, (size_t)MAX(pen_room(&pen) - 2, 0), TEXT_KEEP_END);
    pen_put(&pen, STYLE_ACCENT, " %s", fitted);
}

uint32_t view_find_branch(struct app *app, struct subject subject) {
    struct model *model = &app->model;
    struct branches *branches = model_branches(model);
    uint32_t function = model_function(model, subject.frame), site = subject.site;
    if (site == NO_SITE || !model->by_site[site].value)
        site = model_heaviest_site(model, function);
    if (site == NO_SITE)
        return BRANCH_ROOT;
    uint32_t deepest = branches_find_site(branches, site), found = deepest;
    while (found != BRANCH_ROOT &&
           model_function(model, branches->all.items[found].frame) != function)
        found = branches->all.items[found].parent;
    return found != BRANCH_ROOT ? found : deepest;
}
