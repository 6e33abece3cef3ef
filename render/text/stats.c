#include "render/stats.h"
#include "analysis/views/statistics.h"
#include "base/quantity.h"
#include "render/text/printer.h"
#include "render/wording.h"

enum { BAR_WIDTH = 36 };

static void print_title(struct printer *printer, const char *title) {
    if (!printer->after_blank_line)
        printer_end_line(printer);
    printer_paragraph(printer, INK_BOLD, "%s", title);
}

static void print_families(struct printer *printer, const char *label, const int64_t *bytes) {
    printer_put(printer, INK_PLAIN, "  %-14s", label);
    for (int family = 0; family < FAMILIES; family++)
        printer_put(printer, INK_PLAIN, "%10s", quantity_size(bytes[family]).text);
    printer_end_line(printer);
}

static bool names_allocators(const struct profile *profile) {
    for (size_t i = 0; i < profile->contexts.count; i++)
        if (profile->contexts.items[i].allocator != ALLOCATOR_NONE)
            return true;
    return false;
}

static void print_memory(struct printer *printer, const struct analysis *analysis,
                         const struct statistics *statistics) {
    const struct profile *profile = &analysis->profile;
    const fact_list *facts = profile->processes.items[0]->facts;
    bool by_family = names_allocators(profile);
    printer_put(printer, INK_BOLD, by_family ? "%-16s" : "%s", "Heap");
    for (int family = 0; by_family && family < FAMILIES; family++)
        printer_put(printer, INK_DIM, "%10s", allocator_family_names[family]);
    printer_end_line(printer);
    if (by_family)
        print_families(printer, "At the peak", statistics->family_at_peak);
    if (by_family && analysis->selection.metric->is_allocations)
        print_families(printer, "Allocated", statistics->by_family);
    printer_put(printer, INK_PLAIN, "  ");
    printer_paragraph(printer, INK_PLAIN, "%s peak was %s; %s was left at the end.%s",
                      analysis->selection.filter.sites ? "Without the filters, the" : "The",
                      quantity_size(profile->peak_bytes).text,
                      quantity_size(profile->leaked_bytes).text,
                      g_str_has_prefix(facts_text(facts, FACT_PYTHON_ALLOCATOR), "pymalloc") &&
                              !facts_int(facts, FACT_PYMALLOC_TRACED)
                          ? " pymalloc was not traced, so its arenas count as mmap."
                          : "");
}

static void print_rss(struct printer *printer, const struct profile *profile) {
    const struct epoch *tick = &profile->ticks.items[profile->rss_peak_tick];
    g_autofree char *gap = wording_rss_gap(profile);
    bool timed = profile_duration_ns(profile) > 0;
    print_title(printer, "Resident size (RSS)");
    printer_put(printer, INK_PLAIN, "  ");
    printer_paragraph(printer, INK_PLAIN, "It peaked at %s%s%s. %s",
                      quantity_size(tick->rss_bytes).text, timed ? ", at " : "",
                      timed ? quantity_time(tick->end_ns).text : "", gap ? gap : "");
}

static void print_histogram(struct printer *printer, const histogram *bins, bool filtered) {
    print_title(printer, filtered ? "Allocation sizes (of all sites)" : "Allocation sizes");
    int64_t most = 1;
    for (size_t i = 0; i < bins->count; i++)
        most = MAX(most, bins->items[i].count);
    for (size_t i = 0; i < bins->count; i++) {
        const struct bin *bin = &bins->items[i];
        printer_put(printer, INK_PLAIN, "  up to %8s %13s ", quantity_size(bin->max_bytes).text,
                    quantity_count(bin->count).text);
        for (int at = 0; at < BAR_WIDTH && at < (double)bin->count / (double)most * BAR_WIDTH; at++)
            printer_put(printer, INK_PLAIN, "%s", printer->unicode ? "▇" : "#");
        printer_end_line(printer);
    }
}

static void print_allocators(struct printer *printer, const struct statistics *statistics) {
    if (statistics->by_allocator[ALLOCATOR_NONE].count == statistics->total.count)
        return;
    print_title(printer, "Allocators");
    for (int i = ALLOCATOR_NONE + 1; i < ALLOCATORS; i++) {
        struct amount amount = statistics->by_allocator[i];
        if (amount.count == 0)
            continue;
        printer_put(printer, INK_PLAIN, "  %9s %13s  %s", quantity_size(amount.value).text,
                    quantity_count(amount.count).text, allocator_names[i]);
        printer_end_line(printer);
    }
}

static void print_ranking(struct printer *printer, struct analysis *analysis, ranking *list,
                          bool of_frames, bool by_count, size_t top) {
    const struct metric *metric = analysis->selection.metric;
    g_autofree char *value = g_ascii_strdown(metric->heading, -1);
    g_autofree char *title = g_strdup_printf("Top %s by %s", of_frames ? "locations" : "modules",
                                             by_count ? "count" : value);
    print_title(printer, title);
    ranking_sort(list, by_count);
    for (size_t i = 0; i < MIN(list->count, top); i++) {
        const struct ranked_name *row = &list->items[i];
        printer_put(printer, INK_PLAIN, "  %9s ",
                    quantity_in(metric->unit, row->amount.value).text);
        if (metric_has_counts(metric))
            printer_put(printer, INK_PLAIN, "%13s ", quantity_count(row->amount.count).text);
        printer_put(printer, INK_PLAIN, " ");
        if (of_frames)
            printer_label(printer, &analysis->classifier,
                          row->id ? row->id : classifier_no_stack(&analysis->classifier), 0);
        else
            printer_put(printer, INK_PLAIN, "%s", profile_name(&analysis->profile, row->id));
        printer_end_line(printer);
    }
}

void stats_print_text(struct analysis *analysis, enum grouping grouping, size_t top, FILE *out) {
    const struct profile *profile = &analysis->profile;
    struct statistics statistics;
    statistics_gather(&statistics, analysis, grouping);
    struct printer printer = printer_for(out);
    printer_heading(&printer, &analysis->selection, statistics.total.value);
    if (analysis->selection.metric->is_allocations)
        printer_paragraph(&printer, INK_PLAIN, "%s.",
                          quantity_counted(statistics.total.count, "allocation").text);
    else if (!profile_metric(profile, METRIC_ALLOCATED) && profile_metric(profile, METRIC_PEAK))
        printer_paragraph(&printer, INK_PLAIN,
                          "This file has no record of each allocation, so it cannot give their "
                          "number, their total or their sizes.");
    if (profile_metric(profile, METRIC_PEAK)) {
        printer_end_line(&printer);
        print_memory(&printer, analysis, &statistics);
    }
    if (profile->ticks.items[profile->rss_peak_tick].rss_bytes)
        print_rss(&printer, profile);
    if (statistics.bins.count)
        print_histogram(&printer, &statistics.bins, analysis->selection.filter.sites);
    print_allocators(&printer, &statistics);
    print_ranking(&printer, analysis, &statistics.locations, true, false, top);
    if (metric_has_counts(analysis->selection.metric))
        print_ranking(&printer, analysis, &statistics.locations, true, true, top);
    if (!analysis->selection.metric->is_by_path)
        print_ranking(&printer, analysis, &statistics.modules, false, false, top);
    statistics_free(&statistics);
}
