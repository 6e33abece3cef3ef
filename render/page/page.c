#include "render/page/page.h"

#include "base/quantity.h"
#include "base/setting.h"
#include "base/version.h"
#include "render/json.h"
#include "render/page/document.h"
#include "render/page/draft.h"

#include <math.h>

/* At a scale of 1, a page stays quick to make and to use, and is seldom above PAGE_USUAL_BYTES. */
#define LARGEST_SCALE 100.0
#define SMALLEST_SCALE 1e-4

static size_t scaled(double usual, double scale, size_t least) {
    return MAX((size_t)(usual * scale), least);
}

/* Imports are most of a small program's stacks, and seldom what is asked about. They get little
 * of a usual page, and catch up quickly in a larger one. */
static struct detail detail_at(double scale) {
    return (struct detail){.node_budget = scaled(50000, scale, 0),
                           .import_budget = scaled(300, scale * MAX(scale * scale, 1), 0),
                           .most_buckets = scaled(128, sqrt(scale), 2),
                           .most_threads = scaled(64, sqrt(scale), 1),
                           .most_processes = scaled(256, sqrt(scale), 1),
                           .most_listed = scaled(500, sqrt(scale), 5),
                           .most_functions = scaled(20000, scale, 50),
                           .most_calls = scaled(5000, sqrt(scale), 50),
                           .most_frames_with_source = scaled(20000, scale, 0),
                           .least_weight_with_source = (float)(1e-3 / (scale * scale)),
                           .longest_name = scaled(2000, sqrt(scale), 80),
                           .keeps_leaves = scale > 0.03};
}

static json_t *head_json(const struct content *content) {
    const struct analysis *analysis = content->analysis;
    return json_pack("{ss sb sb ss s{} s{ss? ss sb sb}}", "version", TRACEKIT_VERSION, "filtered",
                     analysis->selection.filter.sites != NULL, "allFrames",
                     analysis->outline.all_frames, "allFramesFlag",
                     setting_name(SETTING_ALL_FRAMES), "merged", "opening", "tab",
                     content->options->tab, "metric", analysis->selection.metric->name, "inverted",
                     content->options->inverted, "split", analysis->outline.split_threads);
}

static struct draft draft_begin(struct content *content, double scale) {
    struct draft draft = {.content = content,
                          .detail = detail_at(scale),
                          .data = head_json(content),
                          .merged_functions = g_hash_table_new(NULL, NULL),
                          .rows = memory_new(uint32_t, content->analysis->profile.sites.count)};
    draft_frame(&draft, FRAME_NONE);
    draft_add_rows(&draft);
    draft_add_metrics(&draft);
    return draft;
}

static void draft_free(struct draft *draft) {
    json_decref(draft->data);
    array_free(&draft->numbers);
    table_free(&draft->frames);
    g_hash_table_unref(draft->merged_functions);
    g_free(draft->rows);
    g_free(draft->processes_apart);
    array_free(&draft->row_findings);
}

static GString *try_scale(struct content *content, double scale) {
    struct draft draft = draft_begin(content, scale);
    if (!draft_rows_fit_findings(&draft)) {
        draft_free(&draft);
        draft = draft_begin(content, scale);
    }
    draft_add_functions(&draft);
    draft_add_leaks(&draft);
    draft_add_peak(&draft);
    draft_add_facts(&draft);
    draft_add_comparisons(&draft);
    draft_add_compared_series(&draft);
    draft_add_frames(&draft);
    GString *page = document_build(draft.data, &draft.numbers);
    draft_free(&draft);
    return page;
}

bool page_write(struct analysis *analysis, const struct page_options *options, FILE *out,
                struct error *err) {
    struct content content;
    content_gather(&content, analysis, options);
    double scale = CLAMP((double)options->most_bytes / PAGE_USUAL_BYTES, 1, LARGEST_SCALE);
    g_autoptr(GString) page = try_scale(&content, scale);
    while (page->len > (uint64_t)options->most_bytes && scale > SMALLEST_SCALE) {
        scale *= 0.7 * (double)MAX(options->most_bytes, 1) / (double)page->len;
        g_string_free(page, TRUE);
        page = try_scale(&content, scale);
    }
    content_free(&content);
    if (page->len > (uint64_t)options->most_bytes)
        return error_set(err, "%s: the smallest page for this capture has %s bytes",
                         setting_name(SETTING_MAX_PAGE_SIZE),
                         quantity_count((int64_t)page->len).text);
    fwrite(page->str, 1, page->len, out);
    return true;
}
