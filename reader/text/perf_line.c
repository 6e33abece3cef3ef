#include "reader/text/perf_line.h"

#include "base/quantity.h"
#include "model/limits.h"
#include "reader/text/spelling.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define BLANKS " \t"

enum { PERIOD_COLUMNS = 10, ADDRESS_COLUMNS = 16, MOST_HEADER_WORDS = 24 };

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

static bool is_address(struct perf_word word) {
    return consists_of(word, HEX_DIGITS) && word.size <= ADDRESS_COLUMNS;
}

/* The width of a word with the blanks before it, which go back no further than `text`. */
static size_t columns_of(const char *text, struct perf_word word) {
    const char *start = word.text;
    while (start > text && g_ascii_isspace(start[-1]))
        start--;
    return (size_t)(end_of(word) - start);
}

static struct perf_word without_offset(struct perf_word word) {
    const char *plus = word.size ? memrchr(word.text, '+', word.size) : NULL;
    if (plus && plus[1] == '0' && consists_of(trimmed(plus + 1, end_of(word)), "x" HEX_DIGITS))
        word.size = (size_t)(plus - word.text);
    return word;
}

/* Whether it begins one of the fields that -F adds after the frames. */
static bool is_detail(struct perf_word word) {
    return perf_word_is(word, "insn:") || perf_word_is(word, "ilen:") ||
           perf_word_is(word, "IPC:") || g_str_has_prefix(word.text, "ABI:") ||
           (g_str_has_prefix(word.text, "0x") && memmem(word.text, word.size, "/0x", 3));
}

/* Where a frame ends that has more fields, or a branch's target, after it on a sample's line. */
static const char *end_of_frame(struct perf_word address) {
    struct perf_word word = address, next = word_after(end_of(word));
    while (next.size && !is_detail(next) && !perf_word_is(next, "=>") &&
           !(end_of(word)[-1] == ')' && g_ascii_isdigit(*next.text)) &&
           !(end_of(word)[-1] == ')' && perf_word_is(next, "N/A"))) {
        word = next;
        next = word_after(end_of(word));
    }
    return end_of(word);
}

/* ADDRESS [SYMBOL[+0xOFFSET]] [(MODULE[+0xOFFSET])] */
static bool parse_frame(struct perf_line *line, const char *text) {
    struct perf_word address = word_after(text);
    if (!is_address(address))
        return false;
    line->address = g_ascii_strtoull(address.text, NULL, 16);
    line->aligned = columns_of(text, address) > ADDRESS_COLUMNS;
    struct perf_word all = trimmed(address.text, line->type == PERF_SAMPLE ? end_of_frame(address)
                                                                           : text + strlen(text));
    const char *group = spelling_last_group(all.text, all.size);
    line->has_module = group;
    if (group)
        line->module =
            without_offset((struct perf_word){group + 1, (size_t)(end_of(all) - group) - 2});
    line->inlined = perf_word_is(line->module, "inlined");
    if (line->inlined || perf_word_is(line->module, "[unknown]"))
        line->module.size = 0;
    line->symbol = without_offset(trimmed(end_of(address), group ? group : end_of(all)));
    if (perf_word_is(line->symbol, "[unknown]"))
        line->symbol.size = 0;
    return line->has_frame = true;
}

/* The blanks before the address of a frame that follows other fields, such as a data address or a
 * tracepoint's text; or NULL. Only the width of its column tells it from them. */
static const char *find_frame(const char *text) {
    const char *found = NULL;
    for (struct perf_word word = word_after(text), next; word.size; word = next) {
        if (is_detail(word) || (found && perf_word_is(word, "=>")))
            break;
        next = word_after(end_of(word));
        size_t columns = columns_of(text, word);
        if (columns > ADDRESS_COLUMNS && is_address(word) && next.size)
            found = end_of(word) - columns;
    }
    return found;
}

/* COMMAND [[PID/]TID] [[CPU]] [MODE] */
static void parse_task(struct perf_line *line, struct perf_word words) {
    struct perf_word word = last_word(words);
    struct perf_word before = last_word(trimmed(words.text, word.text));
    if (consists_of(word, "KUHGgMESp") && consists_of(before, "[]/-" DIGITS)) { /* -F +misc */
        words = trimmed(words.text, word.text);
        word = before;
    }
    if (word.size > 2 && *word.text == '[' && consists_of(word, "[]-" DIGITS)) {
        words = trimmed(words.text, word.text);
        word = last_word(words);
    }
    if (consists_of(word, "/-" DIGITS)) {
        const char *slash = memchr(word.text, '/', word.size), *tid = slash ? slash + 1 : word.text;
        line->has_tid = true;
        line->pid = trimmed(word.text, slash ? slash : word.text);
        line->tid = g_ascii_isdigit(*tid) ? g_ascii_strtoull(tid, NULL, 10) : 0;
        words = trimmed(words.text, word.text);
    }
    line->command = words;
}

/* [PERIOD] [EVENT:] [FRAME, or a tracepoint's own text] */
static void parse_event(struct perf_line *line, const char *text) {
    struct perf_word word = word_after(text), next = word_after(end_of(word));
    if (consists_of(word, DIGITS) && columns_of(text, word) <= ADDRESS_COLUMNS &&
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
    const char *rest = line->event.size ? end_of(word) : word.text;
    if (!line->event.size) /* the blanks are part of the address's column */
        rest = end_of(word) - columns_of(text, word);
    const char *frame = find_frame(rest);
    line->has_text = !parse_frame(line, frame ? frame : rest) && word_after(rest).size;
}

/* Where the task ends among the fields before `end`. With no time after it, only its wider column
 * tells a period from a thread's id. */
static const char *end_of_task(const char *text, const char *end) {
    struct perf_word number = last_word(trimmed(text, end));
    bool is_period = consists_of(number, DIGITS) && columns_of(text, number) >= PERIOD_COLUMNS;
    return is_period ? number.text : end;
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
        const char *end = event.size ? event.text : find_frame(text);
        if (!end || (!event.size && end == text))
            return false;
        task_end = rest = end_of_task(text, end);
    }
    line->type = PERF_SAMPLE;
    parse_task(line, trimmed(text, task_end));
    parse_event(line, rest);
    if (line->time_ns < 0 && !line->has_tid &&
        !line->has_frame) /* it may be perf's "Warning: ..." */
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

static const struct perf_line empty_line = {.time_ns = -1, .period = -1};

/* A header with neither a time nor an event. */
static struct perf_line parse_bare(const char *text) {
    struct perf_line line = empty_line;
    line.type = g_str_has_prefix(text, "PERF_RECORD_") ? PERF_SIDE_BAND : PERF_BARE_SAMPLE;
    const char *end = end_of_task(text, text + strlen(text));
    parse_task(&line, trimmed(text, end));
    if (*end)
        line.period = g_ascii_strtoll(end, NULL, 10);
    return line;
}

/* A thread's name may begin with '#' too. perf's own comments have a space after it, and no id. */
static struct perf_line parse_comment(const char *text) {
    struct perf_line line = empty_line;
    if (!parse_header(&line, text))
        line = parse_bare(text);
    bool is_spaced = g_ascii_isspace(text[1]);
    if (!line.tid || (is_spaced && (line.time_ns < 0 || line.has_frame)))
        return (struct perf_line){.type = PERF_COMMENT};
    return line;
}

static bool is_detail_line(const char *text) {
    struct perf_word first = word_after(text), second = word_after(end_of(first));
    if (*text == '|') /* srccode */
        return g_ascii_isdigit(text[1]);
    if (*text == '\t') /* brstackinsn: instructions, under labels; or a disassembly */
        return is_detail(second) || (is_event(first) && !second.size) ||
               (text[1] == '\t' && !g_ascii_isdigit(*first.text) && !strpbrk(text, "/["));
    return *text == ' ' && is_detail(first);
}

struct perf_line perf_line_parse(const char *text) {
    if (!text[strspn(text, BLANKS "\r")])
        return (struct perf_line){.type = PERF_BLANK};
    if (*text == '#')
        return parse_comment(text);
    if (is_detail_line(text))
        return (struct perf_line){.type = PERF_DETAIL};
    bool indented = g_ascii_isspace(*text);
    struct perf_line header = empty_line, line = empty_line;
    bool is_header = *text != '\t' && parse_header(&header, text);
    /* A command such as "dd" looks like an address, and a symbol may hold a word like an event. */
    if (is_header && (header.time_ns >= 0 || !header.has_text))
        return header;
    if (*text == ' ' && consists_of(trimmed(text, text + strlen(text)), "/" DIGITS) &&
        g_str_has_suffix(text, " ")) /* only an id or a period */
        return parse_bare(text);
    if (parse_frame(&line, text) && (line.has_module || (indented && !is_header))) {
        line.type = PERF_FRAME;
        return line;
    }
    if (is_header)
        return header;
    if (!indented)
        return parse_bare(text);
    line.type = parse_source(&line, text) ? PERF_SOURCE : PERF_UNKNOWN;
    return line;
}

bool perf_line_to_frame(struct perf_line *line, const char *text) {
    struct perf_word address = word_after(text);
    if (line->tid || !is_address(address) || strcspn(address.text, DIGITS) >= address.size)
        return false;
    *line = empty_line;
    line->type = PERF_FRAME;
    return parse_frame(line, text);
}
