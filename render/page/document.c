#include "render/page/document.h"

#include "base/memory.h"
#include "base/parallel.h"

#include <libdeflate.h>
#include <string.h>

/* Numbers that fit in one piece are worth the time that text gets. */
enum { TEXT_LEVEL = 6, NUMBERS_LEVEL = 1, PIECE_BYTES = 1 << 18 };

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

static char *encode(const void *bytes, size_t size, int level) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    if (!compressor)
        memory_exhausted();
    size_t room = libdeflate_zlib_compress_bound(compressor, size);
    g_autofree uint8_t *deflated = memory_new(uint8_t, room);
    size_t used = libdeflate_zlib_compress(compressor, bytes, size, deflated, room);
    libdeflate_free_compressor(compressor);
    return g_base64_encode(deflated, used);
}

/* The JSON, and then the numbers in pieces, which are compressed side by side. */
struct pieces {
    const char *json;
    const number_bytes *numbers;
    char **encoded;
};

static void encode_piece(void *context, size_t index) {
    struct pieces *pieces = context;
    if (index == 0) {
        pieces->encoded[0] = encode(pieces->json, strlen(pieces->json), TEXT_LEVEL);
        return;
    }
    size_t start = (index - 1) * PIECE_BYTES;
    pieces->encoded[index] =
        encode(pieces->numbers->items + start, MIN(pieces->numbers->count - start, PIECE_BYTES),
               pieces->numbers->count <= PIECE_BYTES ? TEXT_LEVEL : NUMBERS_LEVEL);
}

GString *document_build(const json_t *data, const number_bytes *numbers) {
    g_autofree char *hash = script_hash();
    g_autofree char *json = json_dumps(data, JSON_COMPACT);
    if (!json)
        memory_exhausted();
    size_t count = 1 + (numbers->count + PIECE_BYTES - 1) / PIECE_BYTES;
    g_auto(GStrv) encoded = memory_new(char *, count + 1);
    parallel_for(count, encode_piece, &(struct pieces){json, numbers, encoded});
    g_autofree char *lines = g_strjoinv("\n", encoded);
    const struct {
        const char *marker, *text;
    } parts[] = {/* in the order that they come in the markup */
                 {"{{script-hash}}", hash},
                 {"/*{{style}}*/", style},
                 {"{{data}}", lines},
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
