#include "reader/text/folded_line.h"

#include "base/names.h"
#include "reader/format.h"
#include "reader/io/lines.h"

#include <math.h>

#define DIGITS "0123456789"

/* Past the limit on sums, and still within what an int64_t holds. */
#define TOO_LARGE 0x1.8p62

/* Tools mix banners and warnings into their output, so one line in this many is enough. */
enum { MOST_LINES_PER_STACK = 3 };

static bool parse_count(const char *start, const char *end, struct folded_count *count) {
    const char *digits = start + (*start == '-' || *start == '+');
    if (digits < end && digits + strspn(digits, DIGITS) == end) {
        /* One that is out of range comes back as the largest, and is then past the limit. */
        *count = (struct folded_count){.whole = g_ascii_strtoll(start, NULL, 10)};
        return true;
    }
    if (start == end || start + strspn(start, DIGITS ".eE+-") != end)
        return false;
    char *parsed;
    double whole, value = g_ascii_strtod(start, &parsed);
    if (parsed != end)
        return false;
    count->fraction = modf(CLAMP(value, -TOO_LARGE, TOO_LARGE), &whole);
    count->whole = (int64_t)whole;
    return true;
}

static const char *without_spaces(const char *line, const char *end) {
    while (end > line && g_ascii_isspace(end[-1]))
        end--;
    return end;
}

bool folded_take_count(const char *line, size_t *size, struct folded_count *count) {
    const char *end = without_spaces(line, line + *size), *start = end;
    while (start > line && !g_ascii_isspace(start[-1]))
        start--;
    if (start == line || !parse_count(start, end, count))
        return false;
    *size = (size_t)(without_spaces(line, start) - line);
    return true;
}

static bool cut_count(char *line, struct folded_count *count) {
    size_t size = strlen(line);
    if (!folded_take_count(line, &size, count))
        return false;
    line[size] = '\0';
    return true;
}

/* A name or an address, with nothing after it but its parameters, its place or its scope. */
#define FRAME                                                                                      \
    "(0x[0-9a-f]++|[A-Za-z_$?.<\\[\\x80-\\xff][^\\s;,=\"(<]*+(?<!:)( ?[(<\\[][^;]*[)>\\]]"         \
    "(::[^;]*| const)?)?|\\(anonymous[^;]*+)"

struct patterns {
    GRegex *joined; /* two frames with only a semicolon between them */
    GRegex *names;  /* no frame, or frames that nothing else would be spelt like */
    GRegex *logged; /* a date, a time of day or a terminal's colour comes first */
};

static GRegex *compile(const char *pattern) {
    return g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
}

static size_t count_semicolons(const char *line) {
    size_t count = 0;
    for (; *line; line++)
        count += *line == ';';
    return count;
}

/* Values separated by semicolons: a heading, and then rows of as many columns. */
static bool is_table(char **lines) {
    size_t separators = count_semicolons(lines[0]), size = strlen(lines[0]);
    for (char **line = lines; *line; line++)
        if (count_semicolons(*line) != separators)
            return false;
    return !folded_take_count(lines[0], &size, &(struct folded_count){0});
}

static bool has_stacks(char **lines, const struct patterns *patterns) {
    size_t count = 0, nested = 0, flat = 0;
    for (; lines[count]; count++) {
        char *line = lines[count];
        if (strchr(line, '\r') || !cut_count(line, &(struct folded_count){0}) ||
            g_regex_match(patterns->logged, line, 0, NULL))
            continue;
        if (g_regex_match(patterns->joined, line, 0, NULL))
            nested++;
        else if (g_regex_match(patterns->names, line, 0, NULL))
            ++*(strchr(line, ';') ? &nested : &flat);
    }
    return nested ? (nested + flat) * MOST_LINES_PER_STACK >= count : flat == count;
}

/* What precedes the counts must look like frames: any text has lines that end in a number. */
bool folded_matches(const uint8_t *bytes, size_t size) {
    g_auto(GStrv) lines = lines_preview(bytes, size);
    if (!lines[0])
        return false;
    bool has_semicolon = strchr(lines[0], ';');
    if (!lines[1] && size == FORMAT_DETECTION_BYTES && strlen(lines[0]) > size / 2)
        return has_semicolon; /* its count is out of sight */
    if (is_table(lines) || !(has_semicolon || memchr(bytes, '\n', size)))
        return false;
    g_autoptr(GRegex) joined = compile("[^\\s;];[^\\s;]");
    g_autoptr(GRegex) names = compile("^(" FRAME "( ?; ?|$))*$");
    g_autoptr(GRegex) logged =
        compile("^\\W?(\\d{1,4}[-/.]\\d\\d[-/.]\\d\\d|\\d\\d:\\d\\d:\\d\\d)|^[^;]*\\x1b\\[");
    return has_stacks(lines, &(struct patterns){joined, names, logged});
}

static bool has_numbered_caller(const char *stack) {
    for (const char *end = stack; (end = strchr(end, ';')); end++) {
        const char *digits = end;
        while (digits > stack && g_ascii_isdigit(digits[-1]))
            digits--;
        if (digits > stack && digits < end && digits[-1] == ' ')
            return true;
    }
    return false;
}

static bool any_calls_on(char **stacks) {
    for (char **caller = stacks; *caller; caller++) {
        size_t size = strlen(*caller);
        for (char **stack = stacks; *stack; stack++)
            if (strncmp(*stack, *caller, size) == 0 && (*stack)[size] == ';')
                return true;
    }
    return false;
}

/* With both numbers taken off, a diff has each stack once. Its last frames turn up as callers
 * too, where they have no number, and it gives 0 for a stack that is gone. */
enum folded_shape folded_shape_of(const uint8_t *bytes, size_t size) {
    g_auto(GStrv) lines = lines_preview(bytes, size);
    g_autoptr(GHashTable) stacks = g_hash_table_new(names_hash, g_str_equal);
    bool has_gone = false, has_numbered = false;
    for (char **line = lines; *line; line++) {
        struct folded_count before, after;
        if (!cut_count(*line, &after))
            continue;
        if (!cut_count(*line, &before) || !g_hash_table_add(stacks, *line))
            return FOLDED_PLAIN;
        has_gone |= after.whole == 0 && after.fraction == 0;
        has_numbered |= has_numbered_caller(*line);
    }
    g_autofree char **distinct = (char **)g_hash_table_get_keys_as_array(stacks, NULL);
    if (any_calls_on(distinct) || (has_gone && !has_numbered))
        return FOLDED_DIFF;
    return !*distinct || (has_numbered && !has_gone) ? FOLDED_PLAIN : FOLDED_EITHER;
}
