#include "render/page/document.h"

#include "base/memory.h"

#include <string.h>
#include <zlib.h>

enum { COMPRESSION_LEVEL = 2 };

static const char markup[] = {
#include "templates/page.html.inc"
};
static const char style[] = {
#include "templates/page.css.inc"
};
static const char script[] = {
#include "templates/page.js.inc"
};

/* What the Content-Security-Policy knows the page's own script by. */
static char *script_hash(void) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    uint8_t digest[32];
    gsize size = sizeof digest;
    g_checksum_update(checksum, (const guchar *)script, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return g_base64_encode(digest, size);
}

static char *encode(const char *json, size_t size) {
    uLongf deflated_size = compressBound(size);
    g_autofree uint8_t *deflated = memory_new(uint8_t, deflated_size);
    if (compress2(deflated, &deflated_size, (const Bytef *)json, size, COMPRESSION_LEVEL) != Z_OK)
        memory_exhausted();
    return g_base64_encode(deflated, deflated_size);
}

GString *document_build(const char *json, size_t size) {
    g_autofree char *hash = script_hash();
    g_autofree char *data = encode(json, size);
    const struct {
        const char *marker, *text;
    } parts[] = {/* in the order that they come in the markup */
                 {"{{script-hash}}", hash},
                 {"/*{{style}}*/", style},
                 {"{{data}}", data},
                 {"/*{{script}}*/", script}};
    GString *page = g_string_new(NULL);
    const char *rest = markup;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const char *marker = strstr(rest, parts[i].marker);
        g_assert(marker);
        g_string_append_len(page, rest, marker - rest);
        g_string_append(page, parts[i].text);
        rest = marker + strlen(parts[i].marker);
    }
    return g_string_append(page, rest);
}
