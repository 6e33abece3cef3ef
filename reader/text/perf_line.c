#include "reader/text/perf_line.h"

#include "base/quantity.h"
#include "reader/limits.h"
#include "reader/text/spelling.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define BLANKS " \t"

enum { PERIOD_COLUMNS = 10, MOST_HEADER_WORDS = 24 };

static bool perf_word_is(struct perf_word word, const char *text) {
    return word.size && word.size == strlen(text) && memcmp(word.text, text, word.size) == 0;
}

static const char *end_of(struct perf_word word) {
    return word.text + word.size;
}

static struct perf_word trimmed(const char *start, const char *end) {
    while (start < end && g_ascii_isspace(*start))
        start++;
    while (end > start && g_ascii_isspace(end[-1]))
        end--;
    return (struct perf_word){start, (size_t)(end - start)};
}

static struct perf_word word_after(const char *at) {
    at += strspn(at, BLANKS);
    return (struct perf_word){at, strcspn(at, BLANKS)};
}

static struct perf_word last_word(struct perf_word words) {
    const char *start = end_of(words);
    while (start > words.text && !g_ascii_isspace(start[-1]))
        start--;
    return trimmed(start, end_of(words));
}

static bool consists_of(struct perf_word word, const char *characters) {
    return word.size && strspn(word.text, characters) >= word.size;
}

/* "815.680062:" in nanoseconds, or -1. */
static int64_t time_of(struct perf_word word) {
    const char *point = word.text + strspn(word.text, DIGITS);
    if (point == word.text || *point != '.' ||
        point + strspn(point + 1, DIGITS) + 2 != end_of(word) || end_of(word)[-1] != ':')
        return -1;
    uint64_t seconds = g_ascii_strtoull(word.text, NULL, 10);
    if (seconds >= LIMIT_TIME_NS / NS_PER_SECOND)
        return -1;
    int64_t time_ns = (int64_t)seconds * NS_PER_SECOND;
    for (int64_t scale = NS_PER_SECOND / 10; g_ascii_isdigit(*++point); scale /= 10)
        time_ns += (*point - '0') * scale;
    return time_ns;
}

static bool is_event(struct perf_word word) {
    return word.size > 1 && end_of(word)[-1] == ':';
}

/* ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE)] */
static bool parse_frame(struct perf_line *line, const char *text) {
    struct perf_word address = word_after(text);
    if (!consists_of(address, HEX_DIGITS) || address.size > 16)
        return false;
    line->address = g_ascii_strtoull(address.text, NULL, 16);
    struct perf_word all = trimmed(address.text, text + strlen(text));
    const char *group = spelling_last_group(all.text, all.size);
    if (group)
        line->module = (struct perf_word){group + 1, (size_t)(end_of(all) - group) - 2};
    line->inlined = perf_word_is(line->module, "inlined");
    if (line->inlined || perf_word_is(line->module, "[unknown]"))
        line->module.size = 0;
    line->symbol = trimmed(end_of(address), group ? group : end_of(all));
    const char *plus = memrchr(line->symbol.text, '+', line->symbol.size);
    if (plus && plus[1] == '0' &&
        consists_of(trimmed(plus + 1, end_of(line->symbol)), "x" HEX_DIGITS))
        line->symbol.size = (size_t)(plus - line->symbol.text);
    if (perf_word_is(line->symbol, "[unknown]"))
        line->symbol.size = 0;
    return line->has_frame = true;
}

/* COMMAND [[PID/]TID] [[CPU]] */
static void parse_task(struct perf_line *line, struct perf_word words) {
    struct perf_word word = last_word(words);
    if (word.size > 2 && *word.text == '[' && consists_of(word, "[]-" DIGITS)) {
        words = trimmed(words.text, word.text);
        word = last_word(words);
    }
    if (consists_of(word, "/-" DIGITS)) {
        const char *slash = memchr(word.text, '/', word.size), *tid = slash ? slash + 1 : word.text;
        line->pid = trimmed(word.text, slash ? slash : word.text);
        line->tid = g_ascii_isdigit(*tid) ? g_ascii_strtoull(tid, NULL, 10) : 0;
        words = trimmed(words.text, word.text);
    }
    line->command = words;
}

/* [PERIOD] [EVENT:] [FRAME, or a tracepoint's own text] */
static void parse_event(struct perf_line *line, const char *text) {
    struct perf_word word = word_after(text), next = word_after(end_of(word));
    if (consists_of(word, DIGITS) &&
        (is_event(next) || !next.size || consists_of(next, HEX_DIGITS))) {
        line->period = g_ascii_strtoll(word.text, NULL, 10);
        word = next;
    }
    if (g_str_has_prefix(word.text, "PERF_RECORD_")) {
        line->type = PERF_SIDE_BAND;
        return;
    }
    if (is_event(word))
        line->event = (struct perf_word){word.text, word.size - 1};
    parse_frame(line, line->event.size ? end_of(word) : word.text);
}

static bool parse_header(struct perf_line *line, const char *text) {
    struct perf_word event = {0}, word = word_after(text);
    for (int i = 0; word.size && i < MOST_HEADER_WORDS; i++, word = word_after(end_of(word))) {
        if ((line->time_ns = time_of(word)) >= 0)
            break;
        event = !event.size && is_event(word) ? word : event;
    }
    const char *task_end = word.text, *rest = end_of(word);
    if (line->time_ns < 0) {
        if (!event.size)
            return false;
        /* With no time between them, only its wider column tells a period from a thread's id. */
        struct perf_word number = last_word(trimmed(text, event.text));
        const char *before = end_of(trimmed(text, number.text));
        bool is_period = consists_of(number, DIGITS) &&
                         end_of(number) - (before == number.text ? text : before) >= PERIOD_COLUMNS;
        task_end = rest = is_period ? number.text : event.text;
    }
    line->type = PERF_SAMPLE;
    parse_task(line, trimmed(text, task_end));
    parse_event(line, rest);
    if (line->time_ns < 0 && !line->tid && !line->has_frame) /* it may be perf's "Warning: ..." */
        line->type = PERF_BARE_SAMPLE;
    return true;
}

/* FILE:LINE, or MODULE[ADDRESS] where perf found none; either perhaps with " (inlined)". */
static bool parse_source(struct perf_line *line, const char *text) {
    struct perf_word place = trimmed(text, text + strlen(text));
    line->inlined = perf_word_is(last_word(place), "(inlined)");
    if (line->inlined)
        place = trimmed(place.text, last_word(place).text);
    line->line = spelling_take_line(place.text, &place.size);
    if (line->line > 0)
        line->file = place;
    return line->line >= 0 || (place.size && end_of(place)[-1] == ']');
}

struct perf_line perf_line_parse(const char *text) {
    struct perf_line line = {.time_ns = -1, .period = -1};
    bool indented = g_ascii_isspace(*text);
    /* A command such as "dd" is padded with spaces too, and looks like an address. */
    if (*text != '\t' && parse_header(&line, text))
        return line;
    if (indented && parse_frame(&line, text)) {
        line.type = PERF_FRAME;
    } else if (indented && parse_source(&line, text)) {
        line.type = PERF_SOURCE;
    } else if (!indented) {
        line.type = g_str_has_prefix(text, "PERF_RECORD_") ? PERF_SIDE_BAND : PERF_BARE_SAMPLE;
        parse_task(&line, trimmed(text, text + strlen(text)));
    }
    return line;
}
