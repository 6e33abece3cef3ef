#include "render/json/outcome.h"

#include "render/doubts.h"
#include "render/outcome.h"

enum { MOST_LEFT_CHANGES = 200 };

static const char *const side_names[SIDES] = {"before", "after"};

static json_t *frame_or_null(const struct catalog *catalog, uint32_t frame) {
    return frame ? json_frame(catalog, frame) : json_null();
}

static json_t *text_or_null(const char *text) {
    return text ? json_text(text) : json_null();
}

static json_t *side_json(const struct cause_side *side, const struct catalog *catalog) {
    json_t *object = json_object(), *ranks = json_array(), *lines = json_array();
    for (size_t i = 0; i < side->ranks.count; i++)
        json_array_append_new(ranks, json_integer(side->ranks.items[i] + 1));
    for (size_t i = 0; i < side->own_lines.count; i++)
        json_array_append_new(lines, json_frame(catalog, side->own_lines.items[i]));
    json_object_set_new(object, "ranks", ranks);
    json_object_set_new(object, "allocated_at", frame_or_null(catalog, side->frame));
    json_object_set_new(object, "kept_at", frame_or_null(catalog, side->kept));
    json_set_int(object, "growth_bytes", side->growth_bytes);
    json_set_int(object, "bytes_per_second", side->bytes_per_second);
    json_set_int(object, "bytes", side->left_bytes);
    json_object_set_new(object, "only_here", lines);
    return object;
}

static json_t *cause_json(const struct outcome *outcome, const struct cause *cause,
                          const struct catalog *catalog) {
    g_autofree char *objection = outcome_objection(outcome, cause);
    json_t *object = json_pack("{ss}", "status", fate_names[cause->fate]);
    json_object_update_new(object, json_frame(catalog, cause->sides[cause_latest(cause)].frame));
    json_object_set_new(object, "doubt", text_or_null(objection));
    json_object_set_new(object, "doubt_kind", text_or_null(objection_names[cause->objection]));
    for (int side = BEFORE; side < SIDES; side++)
        json_object_set_new(object, side_names[side], side_json(&cause->sides[side], catalog));
    return object;
}

static json_t *run_json(const struct outcome_run *run) {
    g_autofree char *doubt = doubt_sentence(run->doubt);
    json_t *object = json_object();
    json_set_seconds(object, "seconds", run->duration_ns);
    json_set_int(object, "leaked_bytes", run->left_bytes);
    json_object_set_new(object, "doubt", text_or_null(doubt));
    json_object_set_new(object, "doubt_kind", text_or_null(doubt_name(run->doubt)));
    return object;
}

static json_t *left_changes_json(const struct outcome *outcome, const struct catalog *catalog) {
    json_t *list = json_array();
    for (size_t i = 0; i < MIN(outcome->left_changes.count, MOST_LEFT_CHANGES); i++) {
        const struct left_change *change = &outcome->left_changes.items[i];
        json_t *object = json_frame(catalog, change->frame);
        for (int side = BEFORE; side < SIDES; side++)
            json_set_int(object, side_names[side], change->left_bytes[side]);
        json_array_append_new(list, object);
    }
    return list;
}

json_t *renames_json(const rename_array *renames, const struct catalog *catalog) {
    json_t *list = json_array();
    for (size_t i = 0; i < renames->count; i++)
        json_array_append_new(list, json_pack("{so so}", "before",
                                              json_frame(catalog, renames->items[i].was), "after",
                                              json_frame(catalog, renames->items[i].frame)));
    return list;
}

json_t *outcome_json(const struct outcome *outcome, const struct catalog *catalog) {
    g_autofree char *headline = outcome_headline(outcome, catalog);
    json_t *object = json_object(), *counts = json_object(), *causes = json_array();
    for (int fate = 0; fate < FATES; fate++)
        json_set_int(counts, fate_names[fate], (int64_t)outcome->counts[fate]);
    for (size_t i = 0; i < outcome->causes.count; i++)
        json_array_append_new(causes, cause_json(outcome, &outcome->causes.items[i], catalog));
    json_set_text(object, "summary", headline);
    json_set_bool(object, "judged", outcome_is_judged(outcome));
    json_object_set_new(object, "counts", counts);
    json_object_set_new(object, "findings", causes);
    for (int side = BEFORE; side < SIDES; side++)
        json_object_set_new(object, side_names[side], run_json(&outcome->runs[side]));
    json_object_set_new(object, "left", left_changes_json(outcome, catalog));
    return object;
}
