#include "tracer/python/text.h"

#include "tracer/peek.h"
#include "tracer/python/interpreter.h"
#include "tracer/transport/channel.h"

enum { KIND_SHIFT = 2, KIND_MASK = 7, IS_COMPACT = 1 << 5, IS_ASCII = 1 << 6 };
enum { MOST_UTF8_BYTES = 4, ESCAPED_BYTES = 0xdc80 };

static char *put_utf8(char *at, uint32_t character) {
    if (character < 0x80 || character - ESCAPED_BYTES < 0x80) {
        *at = (char)character;
        return at + 1;
    }
    int following = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    *at++ = (char)(0xff80 >> following | character >> 6 * following);
    while (following--)
        *at++ = (char)(0x80 | (character >> 6 * following & 0x3f));
    return at;
}

char *python_text(const void *str, char *text, size_t room) {
    uint32_t state = PYTHON_FIELD(uint32_t, str, PYTHON_STR_STATE);
    const void *characters = (const char *)str + (state & IS_ASCII ? python.layout.ascii_bytes
                                                                   : python.layout.compact_bytes);
    if (!(state & IS_COMPACT)) /* an instance of a subclass */
        characters = PYTHON_FIELD(void *, str, python.layout.compact_bytes);
    unsigned width = state >> KIND_SHIFT & KIND_MASK;
    size_t length = characters ? PYTHON_FIELD(size_t, str, PYTHON_OBJECT_SIZE) : 0;
    char *at = text;
    for (size_t i = 0; i < length && at + MOST_UTF8_BYTES < text + room; i++)
        at = put_utf8(at, width == 1   ? ((const uint8_t *)characters)[i]
                          : width == 2 ? ((const uint16_t *)characters)[i]
                                       : ((const uint32_t *)characters)[i]);
    *at = '\0';
    return text;
}

char *python_peek_text(const void *str, char *text, size_t room) {
    enum { MOST_HEADER_BYTES = 128, MOST_WIDTH = 4 };
    static uint64_t copy[(MOST_HEADER_BYTES + MOST_WIDTH * CHANNEL_TEXT_BYTES) / sizeof(uint64_t)];
    uint32_t state = PEEK(uint32_t, str, PYTHON_STR_STATE);
    size_t width = state >> KIND_SHIFT & KIND_MASK, length = PEEK(size_t, str, PYTHON_OBJECT_SIZE);
    size_t header = state & IS_ASCII ? python.layout.ascii_bytes : python.layout.compact_bytes;
    length = length < CHANNEL_TEXT_BYTES ? length : CHANNEL_TEXT_BYTES;
    *text = '\0';
    if (!(state & IS_COMPACT) || width > MOST_WIDTH || !peek(copy, str, header + width * length))
        return text;
    memcpy((char *)copy + PYTHON_STR_STATE, &state, sizeof state);
    memcpy((char *)copy + PYTHON_OBJECT_SIZE, &length, sizeof length);
    return python_text(copy, text, room);
}
