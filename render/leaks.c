#include "render/leaks.h"

#include "model/sampled.h"
#include "render/wording.h"

enum { MOST_OTHERS = 10 };

char *leaks_wording_count(const struct leak_report *report) {
    size_t count = report->findings.ranked.count;
    return count ? g_strdup_printf("%s: ", quantity_counted((int64_t)count, "leak").text)
                 : g_strdup("");
}

char *leaks_wording_growth(const struct leak_report *report) {
    struct selection left = report->analysis->selection;
    left.metric = leak_lines_metric(&report->analysis->profile);
    g_autofree char *growth = wording_growth(&report->lines), *when = wording_selection(&left);
    return g_strdup_printf("%s In all, %s was %s.", growth,
                           quantity_size(report->lines.left_bytes).text, when);
}

const char *leaks_wording_others(const struct leak_report *report) {
    return profile_sample_bytes(&report->analysis->profile) ? "Not seen to grow" : "Not growing";
}

char *leaks_wording_remark(const struct leak_report *report, const struct leak_line *line) {
    const char *word = report->baseline ? baseline_word(&report->compared, line) : "unchanged";
    return g_str_equal(word, "unchanged") ? wording_reason(&report->lines, line) : g_strdup(word);
}

char *leaks_wording_arenas(const struct leak_report *report) {
    for (size_t i = 0; i < report->findings.ranked.count; i++)
        if (report->findings.ranked.items[i].arena_bytes)
            return NULL;
    return wording_arenas(&report->lines);
}

id_array leaks_choose_others(const struct leak_report *report, bool all) {
    const struct leak_lines *lines = &report->lines;
    id_array ranks = {0};
    for (size_t rank = lines->growing_count; rank < lines->ranked.count; rank++) {
        bool huge = lines->ranked.items[rank].most > lines->peak_bytes / 10;
        bool keeps = findings_name_as_keeper(&report->findings, lines->ranked.items[rank].frame);
        if (all || (!keeps && leak_line_is_notable(lines, rank) &&
                    ranks.count < (size_t)MOST_OTHERS * (huge ? 2 : 1)))
            array_push(&ranks, (uint32_t)rank);
    }
    return ranks;
}

static int most_objects_first(const void *a, const void *b, void *leak_lines) {
    const struct leak_line *ranked = leak_lines;
    return ORDER(ranked[*(const uint32_t *)b].objects, ranked[*(const uint32_t *)a].objects);
}

id_array leaks_order_objects(const struct leak_report *report) {
    id_array order = {0};
    for (uint32_t i = 0; i < report->lines.ranked.count; i++)
        if (report->lines.ranked.items[i].objects)
            array_push(&order, i);
    array_sort(&order, most_objects_first, report->lines.ranked.items);
    return order;
}
