#include "render/holders.h"
#include "render/json/census.h"

static json_t *processes_json(const struct holders *holders) {
    json_t *list = json_array();
    for (size_t i = 0; i < holders->processes.count; i++) {
        const struct holders_process *chosen = &holders->processes.items[i];
        json_array_append_new(
            list, json_pack("{sI so so sI sb}", "pid", (json_int_t)chosen->process->pid, "first",
                            census_json(chosen->process, chosen->span.first), "shown",
                            census_json(chosen->process, chosen->span.last), "censuses",
                            (json_int_t)(chosen->span.last - chosen->span.first) + 1,
                            "cleared_before_exit", chosen->ends_early));
    }
    return list;
}

static json_t *with_amount(json_t *object, struct amount amount) {
    json_set_int(object, "bytes", amount.value);
    json_set_int(object, "count", amount.count);
    return object;
}

static void add_shares(json_t *object, const struct holders *holders, const struct holder *holder) {
    const struct catalog *catalog = &holders->analysis->profile.catalog;
    json_t *types = json_array(), *lines = json_array();
    for (size_t i = 0; i < holder->type_count; i++) {
        const struct holder_share *type = &holders->types.items[holder->first_type + i];
        json_t *named = json_pack("{ss}", "name", names_text(&catalog->names, type->key));
        json_array_append_new(types, with_amount(named, type->amount));
    }
    for (size_t i = 0; i < holder->line_count; i++) {
        const struct holder_share *line = &holders->lines.items[holder->first_line + i];
        json_array_append_new(lines, with_amount(json_frame(catalog, line->key), line->amount));
    }
    json_object_set_new(object, "types", types);
    json_object_set_new(object, "allocated_at", lines);
}

static json_t *growth_json(const struct holder *holder, bool is_known) {
    return is_known ? json_integer(holder_growth(holder)) : json_null();
}

static json_t *holder_json(const struct holders *holders, uint32_t path, bool knows_growth) {
    const struct holder *holder = &holders->by_path.items[path];
    struct stack stack = holders->outline.stacks.items[path];
    g_autofree char *text = holders_path(holders, path);
    json_t *object = json_pack("{sI sI ss ss}", "id", (json_int_t)path, "parent",
                               (json_int_t)stack.parent, "path", text, "step",
                               catalog_function(&holders->analysis->profile.catalog, stack.frame));
    with_amount(object, holder->total);
    json_set_int(object, "own_bytes", holder->own.value);
    json_set_int(object, "own_count", holder->own.count);
    json_set_int(object, "first_bytes", holder->first.value);
    json_set_int(object, "first_count", holder->first.count);
    json_object_set_new(object, "growth_bytes", growth_json(holder, knows_growth));
    json_set_bool(object, "rising", holder->is_rising);
    json_set_bool(object, "lost", holder->flags & PATH_LOST);
    json_set_bool(object, "cycles", holder->flags & PATH_CYCLES);
    json_set_bool(object, "start_up", holder->is_start_up);
    add_shares(object, holders, holder);
    return object;
}

void holders_print_json(struct holders *holders, const struct holders_options *options, FILE *out) {
    const struct holder *all = &holders->by_path.items[STACK_EMPTY];
    bool knows_growth = holders_most_censuses(holders) > 1;
    json_t *head = json_selection(&holders->analysis->selection, all->total);
    json_object_set_new(head, "growth_bytes", growth_json(all, knows_growth));
    json_object_set_new(head, "processes", processes_json(holders));
    struct json_stream stream = json_stream_begin(out, head);
    json_stream_array(&stream, "holders");
    for (size_t i = 0; i < MIN(holders->ranked.count, options->most_paths); i++)
        json_stream_item(&stream, holder_json(holders, holders->ranked.items[i], knows_growth));
    json_stream_end(&stream);
}
