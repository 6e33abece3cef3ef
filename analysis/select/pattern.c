#include "analysis/select/pattern.h"

#include "analysis/select/dialect.h"
#include "base/quantity.h"
#include "model/census.h"

#include <time.h>

/* Backtracking is quick as a rule, but exponential for the likes of (a*)*b. After this many steps
 * on one text, some milliseconds, PCRE's automaton takes over. */
#define MOST_STEPS "1000000"
/* One step can run through the whole text. So a long text goes to the automaton first, and one
 * that is longer than any real name goes only there. */
#define LONG_TEXT_BYTES 4096
#define MOST_BACKTRACKED_BYTES 65536
/* For each byte, the automaton compares its live states in pairs. If all are live, this many
 * comparisons take about a second. */
#define MOST_COMPARISONS 1e9
/* CPU time for all texts. An ordinary pattern takes a few microseconds on each. */
#define MOST_SCAN_NS (10 * NS_PER_SECOND)
#define MOST_SEARCH_NS (2 * NS_PER_SECOND) /* someone is waiting to type the next key */

enum answer { UNDECIDED, NO, YES };

static bool compile(struct pattern *pattern, const char *text, GRegexCompileFlags flags,
                    GError **error) {
    struct spelled_pattern spelled = dialect_to_pcre(text);
    flags |= G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY;
    /* PCRE counts steps afresh at each start, so this has one start and skips ahead by itself.
     * It has one end too, as the automaton would list them all. */
    g_autofree char *anchored =
        g_strdup_printf("(*LIMIT_MATCH=" MOST_STEPS ")\\A.*?(?:%s).*\\z", spelled.pcre);
    g_autoptr(GRegex) alone = g_regex_new(spelled.pcre, flags, 0, error);
    pattern->regex = alone ? g_regex_new(anchored, flags, 0, error) : NULL;
    pattern->given = pattern->regex != NULL;
    pattern->states = spelled.states;
    g_free(spelled.pcre);
    return pattern->given;
}

bool pattern_compile(struct pattern *pattern, const char *setting, const text_array *texts,
                     struct error *err) {
    *pattern = (struct pattern){0};
    g_autoptr(GString) any = g_string_new(NULL);
    for (size_t i = 0; i < texts->count; i++)
        g_string_append_printf(any, "%s%s", i ? "|" : "", texts->items[i]);
    g_autoptr(GError) error = NULL;
    if (texts->count && !compile(pattern, any->str, 0, &error)) {
        const char *reason =
            g_strrstr(error->message, ": "); /* what comes before quotes PCRE's spelling */
        return error_set(err, "%s: '%s' is not a regular expression: %s", setting, any->str,
                         reason ? reason + 2 : error->message);
    }
    for (size_t i = 0; i < texts->count; i++)
        array_push(&pattern->texts, g_strdup(texts->items[i]));
    pattern->label = g_strdup_printf("%s: '%s'", setting, any->str);
    return true;
}

static int64_t cpu_ns(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return quantity_ns(now);
}

static enum answer run(const struct pattern *pattern, const char *text, bool as_automaton) {
    size_t bytes = strlen(text);
    double comparisons = pattern->states * pattern->states * (double)MIN(bytes, LONG_TEXT_BYTES);
    if (as_automaton ? comparisons > MOST_COMPARISONS : bytes > MOST_BACKTRACKED_BYTES)
        return UNDECIDED;
    g_autoptr(GError) error = NULL;
    bool found = (as_automaton ? g_regex_match_all_full
                               : g_regex_match_full)(pattern->regex, text, -1, 0, 0, NULL, &error);
    if (error)
        return UNDECIDED;
    return found ? YES : NO;
}

static bool text_matches(struct pattern *pattern, const char *text) {
    enum { TRIES_PER_CLOCK = 16 }; /* reading the clock costs as much as a match */
    if (pattern->is_too_costly || !*text)
        return false;
    bool is_slow = pattern->backtracks_badly || strlen(text) > LONG_TEXT_BYTES;
    enum answer answer = run(pattern, text, is_slow);
    if (answer == UNDECIDED) {
        answer = run(pattern, text, !is_slow);
        pattern->backtracks_badly = true;
    }
    bool is_late = pattern->deadline_ns && (is_slow || ++pattern->tries % TRIES_PER_CLOCK == 0) &&
                   cpu_ns() > pattern->deadline_ns;
    pattern->is_too_costly = answer == UNDECIDED || is_late;
    return answer == YES;
}

static bool name_matches(struct pattern *pattern, const struct names *names, uint32_t name) {
    if (name >= pattern->by_name.count)
        array_resize(&pattern->by_name, names->texts.count);
    uint8_t *known = &pattern->by_name.items[name];
    if (*known == UNDECIDED)
        *known = text_matches(pattern, names_text(names, name)) ? YES : NO;
    return *known == YES;
}

/* A path is full of signs that a regular expression reads otherwise, so one that was copied from a
 * report counts as plain text too. */
static bool path_matches(struct pattern *pattern, const struct catalog *catalog, uint32_t step) {
    if (step >= pattern->by_step.count)
        array_resize(&pattern->by_step, catalog->frames.count);
    uint8_t *known = &pattern->by_step.items[step];
    if (*known == UNDECIDED) {
        g_autofree char *path = census_step_text(catalog, step);
        bool found = text_matches(pattern, path);
        for (size_t i = 0; !found && i < pattern->texts.count; i++)
            found = strstr(path, pattern->texts.items[i]);
        *known = found ? YES : NO;
    }
    return *known == YES;
}

bool pattern_matches(struct pattern *pattern, const struct catalog *catalog, uint32_t frame) {
    const struct frame *found = &catalog->frames.items[frame];
    return pattern->given &&
           (name_matches(pattern, &catalog->names, found->function) ||
            name_matches(pattern, &catalog->names, found->file) ||
            (census_is_step(catalog, frame) && path_matches(pattern, catalog, frame)));
}

bool pattern_scan(struct pattern *pattern, const struct catalog *catalog, struct error *err) {
    pattern->deadline_ns = cpu_ns() + MOST_SCAN_NS;
    for (uint32_t frame = 0; pattern->given && frame < catalog->frames.count; frame++)
        pattern_matches(pattern, catalog, frame);
    pattern->deadline_ns = 0;
    return !pattern->is_too_costly ||
           error_set(err, "%s takes too long to match; write it with fewer repetitions",
                     pattern->label);
}

void pattern_free(struct pattern *pattern) {
    g_clear_pointer(&pattern->regex, g_regex_unref);
    g_clear_pointer(&pattern->label, g_free);
    array_free(&pattern->by_name);
    array_free(&pattern->by_step);
    while (pattern->texts.count)
        g_free(pattern->texts.items[--pattern->texts.count]);
    array_free(&pattern->texts);
    pattern->given = false;
}

static bool has_text(const char *text, const char *lower) {
    if (g_str_is_ascii(lower))
        return strcasestr(text, lower);
    g_autofree char *lowered = g_utf8_strdown(text, -1);
    return strstr(lowered, lower);
}

bool *pattern_search(const char *query, const text_array *texts) {
    g_autofree char *wanted = g_strstrip(g_utf8_make_valid(query, -1));
    g_autofree char *lower = g_utf8_strdown(wanted, -1);
    bool *found = memory_new(bool, texts->count + 1), any = false;
    for (size_t i = 0; i < texts->count; i++) {
        found[i] = has_text(texts->items[i], lower);
        any |= found[i];
    }
    struct pattern pattern = {.deadline_ns = cpu_ns() + MOST_SEARCH_NS};
    if (any || !strpbrk(wanted, "\\^$.|?*+([{") ||
        !compile(&pattern, wanted, G_REGEX_CASELESS, NULL))
        return found;
    for (size_t i = 0; i < texts->count; i++)
        found[i] = text_matches(&pattern, texts->items[i]);
    if (pattern.is_too_costly)
        g_clear_pointer(&found, g_free);
    pattern_free(&pattern);
    return found;
}
