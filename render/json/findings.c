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
    json_object_set_new(object, "holder", json_null());
    json_object_set_new(object, "lost", json_null());
    json_set_int(object, "arena_bytes", finding->arena_bytes);
    json_set_bool(object, "only_arenas", finding->only_arenas);
    json_object_set_new(object, "curve", json_integers(finding->spark, SPARK_POINTS));
    return object;
}
