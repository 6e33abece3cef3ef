#include "render/json/findings.h"

static json_t *places_json(const struct catalog *catalog, const place_array *places,
                           struct sources *sources) {
    json_t *list = json_array();
    for (size_t i = 0; i < places->count; i++) {
        const struct finding_place *place = &places->items[i];
        json_t *object = json_frame(catalog, place->frame);
        if (place->evidence) {
            json_set_text(object, "evidence", keeping_names[place->evidence]);
        } else {
            json_set_int(object, "gained_bytes", place->gained.value);
            json_set_int(object, "gained_count", place->gained.count);
            json_set_bool(object, "may_refill_free_list", place->may_refill);
        }
        g_autofree char *statement = sources ? sources_statement(sources, place->frame) : NULL;
        if (statement)
            json_set_text(object, "source", statement);
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *pids_json(const struct profile *profile, const struct finding *finding) {
    json_t *list = json_array();
    for (size_t i = 0; i < finding->shares.count; i++)
        json_array_append_new(
            list, json_integer(profile->processes.items[finding->shares.items[i].process]->pid));
    return list;
}

static json_t *amount_json(struct amount amount) {
    return json_pack("{sI sI}", "bytes", (json_int_t)amount.value, "count",
                     (json_int_t)amount.count);
}

static json_t *holder_json(const struct holder *holder) {
    if (!holder->kind)
        return json_null();
    json_t *object = json_object(), *types = json_array();
    for (size_t i = 0; i < holder->types.count; i++) {
        json_t *type = amount_json(holder->types.items[i].amount);
        json_set_text(type, "name", holder->types.items[i].name);
        json_array_append_new(types, type);
    }
    json_set_text(object, "path", holder->path);
    json_set_text(object, "kind", holder_kind_names[holder->kind]);
    json_object_set_new(object, "container",
                        *holder->container ? json_text(holder->container) : json_null());
    json_set_bool(object, "partial", holder->is_partial);
    json_object_set_new(object, "first", amount_json(holder->first));
    json_object_set_new(object, "last", amount_json(holder->last));
    json_object_set_new(object, "types", types);
    return object;
}

json_t *lost_lines_json(const struct leak_report *report) {
    json_t *list = json_array();
    for (size_t i = 0; i < report->lost.lines.count; i++) {
        const struct lost_line *line = &report->lost.lines.items[i];
        json_t *object = json_frame(&report->analysis->profile.catalog, line->frame);
        json_object_update_new(object, amount_json(line->amount));
        json_set_int(object, "indirect_bytes", line->indirect_bytes);
        json_array_append_new(list, object);
    }
    return list;
}

json_t *finding_json(const struct leak_report *report, const struct finding *finding,
                     struct sources *sources) {
    const struct profile *profile = &report->analysis->profile;
    const struct catalog *catalog = &profile->catalog;
    json_t *object = json_object();
    json_set_int(object, "growth_bytes", finding->judgement.growth_bytes);
    json_set_int(object, "bytes_per_second", finding->judgement.bytes_per_second);
    json_set_int(object, "bytes", finding->left.value);
    json_set_int(object, "count", finding->left.count);
    json_set_int(object, "most_bytes", finding->most);
    json_object_set_new(object, "processes", pids_json(profile, finding));
    json_object_set_new(object, "allocated_at",
                        places_json(catalog, &finding->allocated_at, sources));
    json_object_set_new(object, "kept_at", places_json(catalog, &finding->kept_at, sources));
    json_object_set_new(object, "called_from",
                        finding->caller ? json_frame(catalog, finding->caller) : json_null());
    json_object_set_new(object, "holder", holder_json(&finding->holder));
    json_object_set_new(object, "lost",
                        finding->holder.tells_lost
                            ? json_boolean(finding->holder.kind == HOLDER_LOST)
                            : json_null());
    json_set_int(object, "arena_bytes", finding->arena_bytes);
    json_set_bool(object, "only_arenas", finding->only_arenas);
    json_object_set_new(object, "curve", json_integers(finding->spark, SPARK_POINTS));
    return object;
}
