#include "reader/heaptrack/record.h"

#include "base/quantity.h"
#include "model/limits.h"

#include <inttypes.h>

enum { OLDEST_VERSION = 2, SIZED_TEXT_VERSION = 3, NEWEST_VERSION = 3, MOST_DIGITS = 16 };
enum { MOST_NUMBERS = 2 + 3 * LIMIT_INLINED_FRAMES };

/* Moves *at past a number. False if none is there. */
static bool read_number(const char **at, uint64_t *number) {
    const char *start = *at;
    *number = 0;
    for (; g_ascii_isxdigit(**at); ++*at)
        *number = *number << 4 | (uint64_t)((**at & 0xf) + (**at > '9' ? 9 : 0));
    return *at > start && *at - start <= MOST_DIGITS && (**at == ' ' || !**at);
}

static bool read_numbers(struct heaptrack_decoder *decoder, const char *at) {
    decoder->numbers.count = 0;
    while (*at == ' ')
        at++;
    while (*at && decoder->numbers.count <= MOST_NUMBERS) {
        uint64_t number;
        if (!read_number(&at, &number))
            return false;
        array_push(&decoder->numbers, number);
        while (*at == ' ')
            at++;
    }
    return true;
}

/* `v PROGRAM [FILE]`, and then a line that a folded stack called "v" would not be followed by. */
bool heaptrack_matches(const uint8_t *bytes, size_t size) {
    g_auto(GStrv) lines = lines_preview(bytes, size);
    return lines[0] &&
           g_regex_match_simple("^v [0-9a-f]{5,6}( [0-9a-f]+)? *$", lines[0], G_REGEX_RAW, 0) &&
           (!lines[1] || lines[1][1] == ' ' || !lines[1][1]);
}

bool heaptrack_open(struct heaptrack_decoder *decoder, struct stream *stream, struct error *err) {
    *decoder = (struct heaptrack_decoder){0};
    struct lines *lines = &decoder->lines;
    lines_open(lines, stream);
    while (lines_next(lines) && lines_is_filler(lines->text->str))
        continue;
    if (!stream->fault && (!lines->terminated || !read_numbers(decoder, lines->text->str + 1)))
        stream->fault = STREAM_ENDED;
    if (stream->fault)
        return capture_unreadable(stream, "the version line", err);
    array_resize(&decoder->numbers, 2);
    decoder->program_version = decoder->numbers.items[0];
    decoder->file_version = decoder->numbers.items[1];
    if (decoder->file_version < OLDEST_VERSION || decoder->file_version > NEWEST_VERSION)
        return error_set(err,
                         "%s: heaptrack file version %" PRIu64 " is not supported; tracekit reads "
                         "versions %d and %d (heaptrack 1.1 and later)",
                         stream->path, decoder->file_version, OLDEST_VERSION, NEWEST_VERSION);
    return true;
}

void heaptrack_close(struct heaptrack_decoder *decoder) {
    lines_close(&decoder->lines);
    array_free(&decoder->numbers);
}

static bool take_numbers(struct heaptrack_decoder *decoder, size_t least, size_t most) {
    struct lines *lines = &decoder->lines;
    bool parsed = read_numbers(decoder, lines->text->str + 1);
    if (decoder->numbers.count > MOST_NUMBERS)
        return stream_invalid(lines->stream, "line %zu has more than the limit of %s",
                              lines->number, quantity_counted(LIMIT_INLINED_FRAMES, "frame").text);
    return (parsed && decoder->numbers.count >= least && decoder->numbers.count <= most) ||
           stream_invalid(lines->stream, "line %zu is not a valid '%c' record", lines->number,
                          decoder->type);
}

/* The line's end is trusted over the stated length, which an editor may have made wrong. */
static bool take_text(struct heaptrack_decoder *decoder, bool sized) {
    struct lines *lines = &decoder->lines;
    const char *line = g_strchomp(lines->text->str);
    const char *at = line + strnlen(line, 2), *after_length = at;
    uint64_t length;
    if (sized && read_number(&after_length, &length))
        at = after_length + (*after_length == ' ');
    else if (sized && decoder->type == HEAPTRACK_STRING)
        return stream_invalid(lines->stream, "the string on line %zu has no length", lines->number);
    decoder->text = at;
    return lines->text->len <= LIMIT_STRING_BYTES ||
           stream_invalid(lines->stream, "line %zu is longer than the limit of %s", lines->number,
                          quantity_size(LIMIT_STRING_BYTES).text);
}

static bool take_command(struct heaptrack_decoder *decoder) {
    if (decoder->has_command)
        return stream_invalid(
            decoder->lines.stream,
            "line %zu names a second command, so two processes wrote to this file",
            decoder->lines.number);
    decoder->has_command = true;
    return take_text(decoder, false);
}

bool heaptrack_next(struct heaptrack_decoder *decoder) {
    struct lines *lines = &decoder->lines;
    while (lines_next(lines)) {
        const char *line = lines->text->str;
        if (*line == '#' || !*line || (g_ascii_isspace(*line) && lines_is_filler(line))) {
            decoder->finished |= g_str_has_prefix(line, "# strings:");
            continue;
        }
        decoder->ends_in_half_line = !lines->terminated;
        if (decoder->ends_in_half_line) /* its last number may lack digits */
            return false;
        decoder->type = (enum heaptrack_type)(line[1] == ' ' || !line[1] ? line[0] : 0);
        decoder->text = NULL;
        decoder->has_pairs |= decoder->type == HEAPTRACK_PAIR;
        decoder->has_pages |= decoder->type == HEAPTRACK_SYSTEM || decoder->type == HEAPTRACK_RSS;
        switch ((int)decoder->type) {
        case HEAPTRACK_COMMAND:
            return take_command(decoder);
        case HEAPTRACK_STRING:
        case HEAPTRACK_SUPPRESSION:
            return take_text(decoder, decoder->file_version >= SIZED_TEXT_VERSION);
        case HEAPTRACK_ADDRESS:
            return take_numbers(decoder, 2, MOST_NUMBERS);
        case HEAPTRACK_SYSTEM:
        case HEAPTRACK_NODE:
        case HEAPTRACK_PAIR:
            return take_numbers(decoder, 2, 2);
        case HEAPTRACK_ALLOCATE:
        case HEAPTRACK_FREE:
        case HEAPTRACK_CLOCK:
        case HEAPTRACK_RSS:
            return take_numbers(decoder, 1, 1);
        case HEAPTRACK_ATTACHED:
            return take_numbers(decoder, 0, 0);
        case 'x':
        case 'm':
            decoder->is_raw = true;
            return false;
        case 'v':
            return stream_invalid(lines->stream, "a second recording begins on line %zu",
                                  lines->number);
        default:
            lines_skip(lines, lines->number);
        }
    }
    return false;
}

/* Recognises bytehound: it claims to be heaptrack 1.1.0, but never states the page size. */
bool heaptrack_is_export(const struct heaptrack_decoder *decoder) {
    enum { PROGRAM_VERSION = 0x10100, FILE_VERSION = 2 };
    return decoder->program_version == PROGRAM_VERSION && decoder->file_version == FILE_VERSION &&
           decoder->has_pairs && !decoder->has_pages;
}

bool heaptrack_finish(struct heaptrack_decoder *decoder, struct capture *capture,
                      struct error *err) {
    if (decoder->is_raw)
        return error_set(err,
                         "%s: this is a raw heaptrack file, which has no symbols yet. On the "
                         "machine that recorded it, run `heaptrack --interpret FILE`; or, if that "
                         "heaptrack has no such option, `zstd -dcf FILE | "
                         "/usr/lib/heaptrack/libexec/heaptrack_interpret | zstd >OUT.zst`",
                         decoder->lines.stream->path);
    if (lines_finish(&decoder->lines, capture, "in heaptrack's format") || decoder->finished)
        return true;
    if (!heaptrack_is_export(decoder))
        capture_killed(capture, "the file has no closing lines, so heaptrack was killed or is "
                                "still running, or the file was cut short");
    else if (decoder->ends_in_half_line)
        capture_killed(capture, "the file ends inside a line, so the export was stopped or is "
                                "still running, or the file was cut short");
    return true;
}
