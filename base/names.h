/* Interning of strings. Every name is valid UTF-8: other bytes are escaped on the way in.
 * Id 0 is the empty string. Pointers to names stay valid until names_free(). */
#pragma once

#include "base/array.h"

struct names {
    text_array texts;
    GHashTable *ids;
    GStringChunk *storage;
    GString *scratch;
};

/* For a GHashTable of names from a capture: g_str_hash() gives whole families of them one value. */
guint names_hash(const void *text);

void names_init(struct names *names);
void names_free(struct names *names);

uint32_t names_intern_bytes(struct names *names, const char *bytes, size_t size);
uint32_t names_intern(struct names *names, const char *text);
uint32_t names_printf(struct names *names, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline const char *names_text(const struct names *names, uint32_t id) {
    return names->texts.items[id];
}
