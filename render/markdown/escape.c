#include "render/markdown/escape.h"

#include "base/text.h"

#include <string.h>

enum {
    MOST_CODE_BYTES = 200,
    MOST_PROSE_BYTES = 1500,
    MOST_BACKTICKS = 8,   /* in a row; parsers give up on long fences */
    LEAST_HASH_DIGITS = 7 /* that GitHub takes for a commit */
};

/* Messages quote a command like this, and it counts as one word. */
#define COMMAND_START "`tracekit "

static char *shortened(const char *printable) {
    size_t size = strlen(printable);
    if (size <= MOST_CODE_BYTES)
        return g_strdup(printable);
    const char *head_end = g_utf8_prev_char(printable + MOST_CODE_BYTES / 2);
    const char *tail = g_utf8_prev_char(printable + size - MOST_CODE_BYTES / 2);
    return g_strdup_printf("%.*s..%s", (int)(head_end - printable), printable, tail);
}

void markdown_append_code(GString *out, const char *text, bool in_table) {
    g_autofree char *printable = text_printable(text), *kept = shortened(printable);
    if (!*kept)
        return;
    g_autoptr(GString) body = g_string_new(NULL);
    size_t run = 0, longest = 0;
    for (const char *at = kept; *at; at++) {
        /* Parsers differ on whether a backslash can take the escape away from a bar. */
        if ((*at == '`' && run == MOST_BACKTICKS) || (in_table && *at == '\\' && at[1] == '|'))
            g_string_append_printf(body, "\\x%02x", *at);
        else if (in_table && *at == '|')
            g_string_append(body, "\\|");
        else
            g_string_append_c(body, *at);
        run = body->str[body->len - 1] == '`' ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    g_autofree char *fence = g_strnfill(longest + 1, '`');
    const char *pad = longest || *kept == ' ' ? " " : "";
    g_string_append_printf(out, "%s%s%s%s%s", fence, pad, body->str, pad, fence);
}

/* Letters, as in "isn't" and "start-up"; or a figure, as in "+1,200.5", "80%" and "MB/s". */
static bool is_plain(const char *word) {
    static GRegex *plain;
    if (g_once_init_enter(&plain))
        g_once_init_leave(&plain, g_regex_new("^(?:[A-Za-z]+(?:['-][A-Za-z]+)*(?:/s)?|"
                                              "[-+]?[0-9]+(?:[.,][0-9]+)*[%a-z]?|→|µs|)$",
                                              0, 0, NULL));
    size_t hash_digits = 0;
    for (const char *at = word; *at && hash_digits < LEAST_HASH_DIGITS; at++)
        hash_digits = g_ascii_isxdigit(*at) ? hash_digits + 1 : 0;
    return hash_digits < LEAST_HASH_DIGITS && strlen(word) <= MOST_CODE_BYTES &&
           g_regex_match(plain, word, 0, NULL);
}

/* Brackets and stops around a word stay outside its span, unless they close what it opens. */
static void append_word(GString *out, const char *word, bool is_first, bool in_table) {
    const char *start = word + (*word == '('), *end = word + strlen(word);
    int unclosed = 0;
    for (const char *at = start; at < end; at++)
        unclosed += (*at == '(') - (*at == ')');
    while (end > start && (strchr(".,;:", end[-1]) || (end[-1] == ')' && unclosed++ < 0)))
        end--;
    g_autofree char *core = g_strndup(start, (size_t)(end - start));
    bool begins_list = is_first && g_ascii_isdigit(*word) && (*end == '.' || *end == ')');
    g_string_append_len(out, word, start - word);
    if (is_plain(core) && !begins_list)
        g_string_append(out, core);
    else if (g_str_has_prefix(core, COMMAND_START) && g_str_has_suffix(core, "`"))
        markdown_append_code(out, g_strstrip(g_strdelimit(core, "`", ' ')), in_table);
    else
        markdown_append_code(out, core, in_table);
    g_string_append(out, end);
}

void markdown_append_prose(GString *out, const char *text, bool in_table) {
    g_autofree char *printable = text_printable(text);
    size_t start = out->len;
    for (const char *at = printable; *(at += strspn(at, " "));) {
        const char *quote = g_str_has_prefix(at, COMMAND_START) ? strchr(at + 1, '`') : NULL;
        const char *end = strchrnul(quote ? quote : at, ' ');
        g_autofree char *word = g_strndup(at, (size_t)(end - at));
        at = end;
        size_t before = out->len;
        g_string_append(out, before > start ? " " : "");
        append_word(out, word, before == start, in_table);
        if (out->len - start > MOST_PROSE_BYTES) {
            g_string_append(g_string_truncate(out, before), " ...");
            break;
        }
    }
}
