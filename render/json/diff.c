#include "render/diff.h"

#include "analysis/views/biggest.h"
#include "render/json/gates.h"
#include "render/json/outcome.h"

enum { MOST_STACKS = 200 };

static json_t *change_json(const struct amount sides[SIDES]) {
    return json_pack("{sI sI sI sI sI ss}", "before", (json_int_t)sides[BEFORE].value, "after",
                     (json_int_t)sides[AFTER].value, "change", (json_int_t)change_of(sides),
                     "before_count", (json_int_t)sides[BEFORE].count, "after_count",
                     (json_int_t)sides[AFTER].count, "status", comparison_word(sides));
}

static json_t *head_json(const struct diff_report *report) {
    const struct metric *metric = report->sides[AFTER]->selection.metric;
    json_t *head = json_report(&report->sides[AFTER]->profile, &report->sides[BEFORE]->profile);
    if (profile_ending(&report->sides[BEFORE]->profile) != ENDING_COMPLETE)
        json_set_bool(head, "complete", false);
    const struct catalog *catalog = &report->sides[AFTER]->profile.catalog;
    json_object_set_new(head, "outcome",
                        report->outcome ? outcome_json(report->outcome, catalog) : json_null());
    json_object_set_new(head, "renamed", renames_json(&report->comparison->renames, catalog));
    json_set_text(head, "metric", metric->name);
    json_set_text(head, "unit", metric->unit);
    json_object_set_new(head, "total", change_json(report->comparison->total));
    json_object_set_new(head, "suppressed", change_json(report->comparison->suppressed));
    json_object_set_new(head, "gates", gates_json(report->gates));
    return head;
}

void diff_print_json(const struct diff_report *report, FILE *out) {
    const struct comparison *comparison = report->comparison;
    const struct catalog *catalog = &report->sides[AFTER]->profile.catalog;
    struct json_stream stream = json_stream_begin(out, head_json(report));
    json_stream_array(&stream, "functions");
    for (size_t i = 0; i < MIN(comparison->rows.count, report->most_rows); i++) {
        json_t *row = json_frame(catalog, comparison->rows.items[i].frame);
        json_object_set_new(row, "own", change_json(comparison->rows.items[i].own));
        json_object_set_new(row, "total", change_json(comparison->rows.items[i].total));
        json_stream_item(&stream, row);
    }
    json_stream_array(&stream, "stacks");
    id_array order = {0};
    biggest_order(comparison->change, comparison->outline.stacks.count, &order);
    size_t most = report->most_rows == SIZE_MAX ? MOST_STACKS : report->most_rows;
    for (size_t i = 0; i < MIN(order.count, most); i++) {
        uint32_t stack = order.items[i];
        json_t *row = change_json(
            (struct amount[]){comparison->own[BEFORE][stack], comparison->own[AFTER][stack]});
        json_object_set_new(row, "frames", json_stack(catalog, &comparison->outline.stacks, stack));
        json_stream_item(&stream, row);
    }
    json_stream_end(&stream);
    array_free(&order);
}
