#include "render/page/page.h"

#include "render/json.h"
#include "render/page/document.h"
#include "render/page/prune.h"

enum { MOST_NODES = 40000 };

static json_t *frames_json(struct traits *traits, const id_array *frames) {
    json_t *list = json_array();
    for (size_t i = 0; i < frames->count; i++) {
        uint32_t frame = frames->items[i];
        g_autofree char *place = traits_place(traits, frame);
        json_array_append_new(list,
                              json_pack("[sss]", catalog_function(&traits->profile->catalog, frame),
                                        place, origin_names[traits_of(traits, frame).origin]));
    }
    return list;
}

void page_write(struct analysis *analysis, FILE *out) {
    struct outline outline;
    outline_init(&outline, &analysis->traits, &analysis->outline);
    g_autofree struct amount *by_site = selection_amounts(&analysis->selection);
    g_autofree struct amount *amounts = outline_amounts(&outline, by_site);
    g_autofree float *weights = memory_new(float, outline.stacks.count);
    for (size_t i = 0; i < outline.stacks.count; i++)
        weights[i] = (float)magnitude(amounts[i].value);
    struct pruning pruning;
    pruning_init(&pruning, &outline, weights, MOST_NODES, true);

    json_t *data = json_report(&analysis->profile), *values = json_array(), *nodes = json_array();
    for (uint32_t i = 0; i < outline.stacks.count; i++)
        if (amounts[i].value)
            json_array_append_new(values, json_pack("[iII]", pruning_stack(&pruning, i),
                                                    (json_int_t)amounts[i].value,
                                                    (json_int_t)amounts[i].count));
    TABLE(uint32_t) frames = {0};
    for (size_t i = 1; i < pruning.stacks.count; i++) {
        const struct stack *stack = &pruning.stacks.items[i];
        json_array_append_new(
            nodes, json_pack("[ii]", stack->parent, table_intern(&frames, &stack->frame)));
    }
    json_set_text(data, "title", analysis->profile.processes.items[0]->path);
    json_set_text(data, "metric", analysis->selection.metric->name);
    json_object_set_new(data, "frames",
                        frames_json(&analysis->traits, &(id_array){frames.items, frames.count, 0}));
    json_object_set_new(data, "nodes", nodes);
    json_object_set_new(data, "values", values);
    g_autofree char *json = json_dumps(data, JSON_COMPACT);
    g_autoptr(GString) page = document_build(json, strlen(json));
    fwrite(page->str, 1, page->len, out);
    json_decref(data);
    table_free(&frames);
    pruning_free(&pruning);
    outline_free(&outline);
}
