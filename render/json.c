#include "render/json.h"

#include "base/text.h"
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

json_t *json_report(const struct profile *profile) {
    json_t *warnings = json_array();
    g_auto(GStrv) notices = notices_list(profile);
    for (char **notice = notices; *notice; notice++)
        json_array_append_new(warnings, json_text(*notice));
    return json_pack("{si sb so}", "schema", JSON_SCHEMA, "complete",
                     profile_ending(profile) == ENDING_COMPLETE, "warnings", warnings);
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

void json_write_open(FILE *out, json_t *object) {
    fputc('{', out);
    dump(out, object, JSON_COMPACT | JSON_EMBED);
}
