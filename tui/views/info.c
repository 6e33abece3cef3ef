/* Warnings, what each capture says about its run, and the sizes of allocations. */
#include "render/text/info.h"

#include "analysis/views/statistics.h"
#include "render/notices.h"
#include "render/peak.h"
#include "tui/view.h"

enum { LABEL_WIDTH = 18, BAR_WIDTH = 30 };

static void add_histogram(struct app *app, bool unicode) {
    histogram bins = {0};
    statistics_histogram(app_profile(app), &app_selection(app)->filter, &bins);
    int64_t most = 1;
    for (size_t i = 0; i < bins.count; i++)
        most = MAX(most, bins.items[i].count);
    if (bins.count)
        sheet_add(&app->info, STYLE_BOLD, 0, "Allocations by size");
    for (size_t i = 0; i < bins.count; i++) {
        const struct bin *bin = &bins.items[i];
        g_autoptr(GString) bar = g_string_new(NULL);
        for (int n = (int)((double)bin->count / (double)most * BAR_WIDTH + 0.5); n > 0; n--)
            g_string_append(bar, unicode ? "█" : "#");
        sheet_add(&app->info, STYLE_PLAIN, 0, "%9s to %-9s %11s  %s",
                  quantity_size(bin->min_bytes).text, quantity_size(bin->max_bytes).text,
                  quantity_count(bin->count).text, bar->str);
    }
    array_free(&bins);
}

static void add_lines(struct app *app, bool unicode) {
    const struct profile *profile = app_profile(app);
    struct sheet *sheet = &app->info;
    g_auto(GStrv) notices = notices_list(profile, app_baseline_profile(app));
    for (char **notice = notices; *notice; notice++)
        sheet_add_wrapped(sheet, STYLE_WARNING, "", 0, *notice);
    for (size_t i = 0; i < profile->processes.count; i++) {
        g_autofree char *unread = notices_unread(profile->processes.items[i]);
        if (unread)
            sheet_add_wrapped(sheet, STYLE_WARNING, "", 0, unread);
    }
    for (size_t i = 0; i < profile->processes.count; i++) {
        fact_list rows = {0};
        info_describe(profile, profile->processes.items[i], &rows);
        sheet_add_wrapped(sheet, STYLE_BOLD, "Capture", LABEL_WIDTH,
                          profile->processes.items[i]->path);
        for (size_t row = 0; row < rows.count; row++)
            sheet_add_wrapped(sheet, STYLE_PLAIN, rows.items[row].name, LABEL_WIDTH,
                              rows.items[row].value);
        sheet_add(sheet, STYLE_PLAIN, 0, " ");
        facts_free(&rows);
    }
    if (profile_metric(profile, METRIC_PEAK)) {
        g_autofree char *gap = peak_wording_rss(model_peak(&app->model));
        sheet_add_wrapped(sheet, STYLE_PLAIN, "Heap and RSS", LABEL_WIDTH, gap);
        sheet_add(sheet, STYLE_PLAIN, 0, " ");
    }
    add_histogram(app, unicode);
}

static void draw(struct app *app, struct canvas *canvas, struct area area) {
    area = area_take_right(&area, area.width - 1);
    sheet_begin(&app->info, area.width - 1);
    add_lines(app, canvas->unicode);
    sheet_draw(&app->info, canvas, area);
}

static bool take(struct app *app, struct input input) {
    return list_scroll(&app->info.list, input);
}

static const char *hints(struct app *app) {
    bool scrolls = app->info.lines.count > (size_t)app->info.list.area.height;
    return scrolls ? "Up Down scroll|w page" : "w page";
}

const struct view info_view = {
    .name = "Info",
    .key = '5',
    .is_report = true,
    .page_tab = "info",
    .draw = draw,
    .take = take,
    .hints = hints,
};
