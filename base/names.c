#include "base/names.h"

#include "base/text.h"

#include <xxhash.h>

guint names_hash(const void *text) {
    return (guint)XXH3_64bits(text, strlen(text));
}

void names_init(struct names *names) {
    *names = (struct names){
        .ids = g_hash_table_new(names_hash, g_str_equal),
        .storage = g_string_chunk_new(1 << 16),
        .scratch = g_string_new(NULL),
    };
    names_intern(names, "");
}

void names_free(struct names *names) {
    if (!names->ids)
        return;
    array_free(&names->texts);
    g_hash_table_destroy(names->ids);
    g_string_chunk_free(names->storage);
    g_string_free(names->scratch, TRUE);
    *names = (struct names){0};
}

uint32_t names_intern_bytes(struct names *names, const char *bytes, size_t size) {
    GString *text = g_string_truncate(names->scratch, 0);
    text_append_utf8(text, bytes, size);
    gpointer found;
    if (g_hash_table_lookup_extended(names->ids, text->str, NULL, &found))
        return GPOINTER_TO_UINT(found);
    uint32_t id = (uint32_t)names->texts.count;
    char *copy = g_string_chunk_insert_len(names->storage, text->str, (gssize)text->len);
    array_push(&names->texts, copy);
    g_hash_table_insert(names->ids, copy, GUINT_TO_POINTER(id));
    return id;
}

uint32_t names_intern(struct names *names, const char *text) {
    return names_intern_bytes(names, text, strlen(text));
}

uint32_t names_printf(struct names *names, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return names_intern(names, text);
}
