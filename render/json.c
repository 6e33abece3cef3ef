#include "render/json.h"

#include "base/text.h"
#include "model/sampled.h"
#include "render/notices.h"

#define COMMON_FLAGS (JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12))

json_t *json_text(const char *bytes) {
    g_autoptr(GString) valid = g_string_new(NULL);
    text_append_utf8(valid, bytes, strlen(bytes));
    return json_stringn_nocheck(valid->str, valid->len);
}

void json_set_int(json_t *object, const char *key, int64_t value) {
    json_object_set_new(object, key, json_integer(value));
}

void json_set_text(json_t *object, const char *key, const char *bytes) {
    json_object_set_new(object, key, json_text(bytes));
}

void json_set_bool(json_t *object, const char *key, bool value) {
    json_object_set_new(object, key, json_boolean(value));
}

void json_set_seconds(json_t *object, const char *key, int64_t time_ns) {
    json_object_set_new(object, key, json_real((double)time_ns / 1e9));
}

json_t *json_report(const struct profile *profile, const struct profile *baseline) {
    json_t *warnings = json_array();
    g_auto(GStrv) notices = notices_list(profile, baseline);
    for (char **notice = notices; *notice; notice++)
        json_array_append_new(warnings, json_text(*notice));
    json_t *report = json_pack("{si sb so}", "schema", JSON_SCHEMA, "complete",
                               profile_ending(profile) == ENDING_COMPLETE, "warnings", warnings);
    int64_t period =
        MAX(profile_sample_bytes(profile), baseline ? profile_sample_bytes(baseline) : 0);
    if (period) {
        json_set_bool(report, "estimated", true);
        json_set_int(report, "sample_bytes", period);
    }
    return report;
}

json_t *json_frame(const struct catalog *catalog, uint32_t frame) {
    const struct frame *found = &catalog->frames.items[frame];
    json_t *object = json_pack("{ss ss si ss}", "function", catalog_function(catalog, frame),
                               "file", catalog_file(catalog, frame), "line", found->line, "kind",
                               frame_kind_names[found->kind]);
    if (found->module)
        json_set_text(object, "module", catalog_module(catalog, frame));
    return object;
}

json_t *json_amount(struct amount amount) {
    return json_pack("{sI sI}", "value", (json_int_t)amount.value, "count",
                     (json_int_t)amount.count);
}

json_t *json_selection(const struct selection *selection, struct amount total) {
    json_t *report = json_report(selection->profile, NULL);
    json_set_text(report, "metric", selection->metric->name);
    json_set_text(report, "unit", selection->metric->unit);
    json_object_set_new(report, "total", json_amount(total));
    return report;
}

json_t *json_integers(const int64_t *values, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(values[i]));
    return list;
}

json_t *json_stack(const struct catalog *catalog, const stack_table *stacks, uint32_t stack) {
    json_t *list = json_array();
    id_array path = {0};
    stacks_unwind(stacks, stack, &path);
    for (size_t i = 0; i < path.count; i++)
        json_array_append_new(list, json_frame(catalog, path.items[i]));
    array_free(&path);
    return list;
}

static void dump(FILE *out, json_t *value, size_t flags) {
    json_dumpf(value, out, COMMON_FLAGS | flags);
    json_decref(value);
}

void json_print(FILE *out, json_t *document) {
    dump(out, document, JSON_INDENT(2));
    fputc('\n', out);
}

void json_write(FILE *out, json_t *value) {
    dump(out, value, JSON_COMPACT);
}

struct json_stream json_stream_begin(FILE *out, json_t *head) {
    fputc('{', out);
    dump(out, head, JSON_COMPACT | JSON_EMBED);
    return (struct json_stream){.out = out};
}

void json_stream_array(struct json_stream *stream, const char *key) {
    fprintf(stream->out, "%s,\n\"%s\":[", stream->in_array ? "]" : "", key);
    *stream = (struct json_stream){.out = stream->out, .in_array = true};
}

void json_stream_item(struct json_stream *stream, json_t *item) {
    fputs(stream->has_items ? ",\n" : "\n", stream->out);
    stream->has_items = true;
    if (item)
        json_write(stream->out, item);
}

void json_stream_end(struct json_stream *stream) {
    fputs(stream->in_array ? "]}\n" : "}\n", stream->out);
}
