#include "analysis/select/dialect.h"

#include <stdlib.h>
#include <string.h>

#define CLASS_LETTERS "dDsSwW"
#define NO_ATOM SIZE_MAX

struct speller {
    const char *at;
    GString *out;
    ARRAY(size_t) groups; /* where each open one begins in `out` */
    size_t atom;          /* where the thing that a quantifier would repeat begins in `out` */
    bool is_repeated;     /* that thing already has a quantifier */
    double repeats;       /* the product of the counts in braces */
};

static bool is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

static void put(struct speller *speller, const char *text, size_t bytes_read) {
    g_string_append(speller->out, text);
    speller->at += bytes_read;
}

static void copy(struct speller *speller, size_t bytes) {
    g_string_append_len(speller->out, speller->at, (gssize)bytes);
    speller->at += bytes;
}

/* One character, which stands for itself. */
static void copy_literal(struct speller *speller) {
    if (g_ascii_ispunct(*speller->at))
        g_string_append_c(speller->out, '\\');
    copy(speller, (size_t)(g_utf8_next_char(speller->at) - speller->at));
}

/* Spells \d, \t, \x41, \u00e9 and their like, which mean the same inside brackets and outside. */
static bool spell_common_escape(struct speller *speller) {
    char letter = speller->at[1];
    size_t digits = letter == 'x' ? 2 : 4;
    if (is_one_of(letter, CLASS_LETTERS "tnrf")) {
        copy(speller, 2);
        return true;
    }
    if (!is_one_of(letter, "xu") || strspn(speller->at + 2, "0123456789abcdefABCDEF") < digits)
        return false;
    put(speller, "\\x{", 2);
    copy(speller, digits);
    put(speller, "}", 0);
    return true;
}

static void spell_escape(struct speller *speller) {
    static const char letters[] = "bB<>`'";
    static const char *const anchors[] = {"\\b", "\\B", "\\b(?=\\w)", "\\b(?<=\\w)", "\\A", "\\z"};
    char letter = speller->at[1];
    if (!letter) {
        copy(speller, 1);
    } else if (is_one_of(letter, letters)) {
        put(speller, anchors[strchr(letters, letter) - letters], 2);
    } else if (is_one_of(letter, "123456789")) {
        put(speller, (char[]){'\\', 'g', '{', letter, '}', 0}, 2);
    } else if (!spell_common_escape(speller)) {
        speller->at++;
        copy_literal(speller);
    }
}

/* In brackets POSIX takes a backslash as itself, and JavaScript as an escape. Where both readings
 * make sense, as in [\/], the set gets the members of both. */
static void spell_backslash_in_set(struct speller *speller) {
    char next = speller->at[1];
    if (spell_common_escape(speller))
        return;
    if (next == ']' && speller->at[2 + strcspn(speller->at + 2, "[]")] == ']')
        copy(speller, 2); /* a later bracket closes the set */
    else if (is_one_of(next, "\\-"))
        put(speller, next == '-' ? "\\\\\\-" : "\\\\", 2);
    else
        copy_literal(speller);
}

/* [:alpha:], or [.-.] and [=a=], which name one character. */
static bool spell_named_member(struct speller *speller) {
    char mark = speller->at[1];
    const char *end =
        is_one_of(mark, ":.=") ? strstr(speller->at + 2, (char[]){mark, ']', 0}) : NULL;
    if (end && mark == ':') {
        copy(speller, (size_t)(end + 2 - speller->at));
    } else if (end && end == g_utf8_next_char(speller->at + 2)) {
        speller->at += 2;
        copy_literal(speller);
        speller->at += 2;
    } else {
        return false;
    }
    return true;
}

static void spell_set(struct speller *speller) {
    copy(speller, speller->at[1] == '^' ? 2 : 1);
    if (*speller->at == ']')
        copy_literal(speller);
    while (*speller->at && *speller->at != ']') {
        if (*speller->at == '\\')
            spell_backslash_in_set(speller);
        else if (*speller->at == '-')
            copy(speller, 1);
        else if (*speller->at != '[' || !spell_named_member(speller))
            copy_literal(speller);
    }
    copy(speller, *speller->at ? 1 : 0);
}

/* The length of *, +, ?, {2}, {2,}, {,5} or {2,5}; 0 for anything else. */
static size_t quantifier_length(const char *text) {
    if (*text != '{')
        return is_one_of(*text, "*+?");
    size_t inside = strspn(text + 1, "0123456789,");
    return inside && text[1 + inside] == '}' ? inside + 2 : 0;
}

static void spell_quantifier(struct speller *speller, size_t length) {
    GString *out = speller->out;
    if (speller->atom == NO_ATOM) { /* also refuses PCRE's (*VERB) and (?R) */
        put(speller, "|*", length);
        return;
    }
    if (speller->is_repeated) { /* a*+ is (a*)+ */
        g_string_insert(out, (gssize)speller->atom, "(?:");
        g_string_append_c(out, ')');
    }
    speller->is_repeated = true;
    bool is_plus = *speller->at == '+' || g_str_has_prefix(speller->at, "{1,}");
    if (is_plus && out->str[speller->atom] != '(') {
        /* aa*, because PCRE's automaton has a state for each length that a+ has reached. */
        g_autofree char *atom = g_strconcat(out->str + speller->atom, "*", NULL);
        put(speller, atom, length);
    } else if (*speller->at == '{') {
        const char *comma = memchr(speller->at, ',', length);
        double least = (double)strtoul(speller->at + 1, NULL, 10);
        double most = comma ? (double)strtoul(comma + 1, NULL, 10) : 0;
        speller->repeats *= MAX(least, most) + 1;
        put(speller, speller->at[1] == ',' ? "{0" : "{", 1);
        copy(speller, length - 1);
    } else {
        copy(speller, 1);
    }
    if (*speller->at == '?') /* lazy, which makes no difference to whether there is a match */
        speller->at++;
}

static void open_group(struct speller *speller) {
    static const char *const openings[] = {"(?:", "(?=", "(?!", "(?<=", "(?<!", "(?i:", "("};
    const char *const *opening = openings;
    while (!g_str_has_prefix(speller->at, *opening))
        opening++;
    array_push(&speller->groups, speller->out->len);
    copy(speller, strlen(*opening));
}

static void spell_atom(struct speller *speller) {
    char first = *speller->at;
    speller->is_repeated = false;
    speller->atom = is_one_of(first, "(|^$") ? NO_ATOM : speller->out->len;
    if (first == '\\') {
        spell_escape(speller);
    } else if (first == '[') {
        spell_set(speller);
    } else if (g_str_has_prefix(speller->at, "(?i)")) {
        copy(speller, strlen("(?i)"));
    } else if (first == '(') {
        open_group(speller);
    } else if (first == ')' && speller->groups.count) {
        speller->atom = speller->groups.items[--speller->groups.count];
        copy(speller, 1);
    } else if (is_one_of(first, "|^$.")) {
        copy(speller, 1);
    } else {
        copy_literal(speller);
    }
}

struct spelled_pattern dialect_to_pcre(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    struct speller speller = {
        .at = valid, .out = g_string_new(NULL), .atom = NO_ATOM, .repeats = 1};
    while (*speller.at) {
        size_t length = quantifier_length(speller.at);
        if (length)
            spell_quantifier(&speller, length);
        else
            spell_atom(&speller);
    }
    array_free(&speller.groups);
    double states = (double)speller.out->len * speller.repeats;
    return (struct spelled_pattern){g_string_free(speller.out, FALSE), states};
}
