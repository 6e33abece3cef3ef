#include "analysis/leaks/suppressions.h"

#include "reader/io/lines.h"

#define RULE_PREFIX "leak:"

enum { MOST_RULES = 2000, MOST_WARNINGS = 5 };

/* False if the line is neither a rule, a comment nor blank. */
static bool add_line(struct suppressions *suppressions, const char *line) {
    g_autofree char *text = g_strstrip(g_strdup(line));
    if (!g_str_has_prefix(text, RULE_PREFIX))
        return !*text || *text == '#';
    const char *pattern = text + strlen(RULE_PREFIX);
    for (size_t i = 0; i < MIN(suppressions->rules.count, MOST_RULES); i++)
        if (g_str_equal(suppressions->rules.items[i].pattern, pattern))
            return true;
    if (*pattern && suppressions->rules.count <= MOST_RULES)
        array_push(&suppressions->rules, (struct suppression){.pattern = g_strdup(pattern)});
    return true;
}

bool suppressions_read(struct suppressions *suppressions, const char *path, struct error *err) {
    struct source_progress progress = {0};
    struct stream stream;
    if (!stream_open(&stream, path, &progress, err))
        return false;
    size_t before = suppressions->rules.count, skipped = 0;
    struct lines lines;
    lines_open(&lines, &stream);
    while (lines_next(&lines)) {
        if (strchr(g_strchomp(lines.text->str), '\r'))
            stream_invalid(&stream, "lines end in CR alone, not in LF or CRLF");
        else if (!add_line(suppressions, lines.text->str) && skipped++ < MOST_WARNINGS)
            facts_add(&suppressions->warnings, FACT_WARNING,
                      "%s: line %zu is not of the form leak:PATTERN, and is skipped", path,
                      lines.number);
    }
    bool ok = (!stream.fault && !source_failure(stream.source)) ||
              capture_unreadable(&stream, "the suppressions", err);
    if (ok && skipped && suppressions->rules.count == before)
        ok = error_set(err, "%s: no line is of the form leak:PATTERN", path);
    if (ok && suppressions->rules.count > MOST_RULES)
        ok = error_set(err, "%s: more than the limit of %d rules", path, MOST_RULES);
    suppressions->rules_given = suppressions->rules.count > 0;
    lines_close(&lines);
    stream_close(&stream);
    return ok;
}

void suppressions_add_embedded(struct suppressions *suppressions, const struct profile *profile) {
    for (size_t i = 0; i < profile->processes.count; i++) {
        const fact_list *facts = profile->processes.items[i]->facts;
        const char *line;
        for (size_t next = 0; (line = facts_next(facts, FACT_SUPPRESSION, &next));)
            add_line(suppressions, line);
        for (size_t next = 0; (line = facts_next(facts, FACT_STOCK_SUPPRESSION, &next));)
            add_line(suppressions, line);
    }
}

void suppressions_free(struct suppressions *suppressions) {
    for (size_t i = 0; i < suppressions->rules.count; i++)
        g_free(suppressions->rules.items[i].pattern);
    array_free(&suppressions->rules);
    facts_free(&suppressions->warnings);
}

bool suppression_matches(const char *pattern, const char *text) {
    if (!*text || g_str_equal(pattern, text))
        return *text;
    bool anchored = *pattern == '^', after_star = false;
    for (pattern += anchored; *pattern;) {
        if (*pattern == '$')
            return after_star || !*text;
        size_t length = strcspn(pattern, "*$");
        const char *found = memmem(text, strlen(text), pattern, length);
        if (!found || (anchored && found != text))
            return false;
        text = found + length;
        after_star = pattern[length] == '*';
        pattern += length + after_star;
        anchored = false;
    }
    return true;
}

/* The first rule that matches a name, plus 1; one more than any if none does. */
static uint32_t rule_for(const struct suppressions *suppressions, const struct names *names,
                         uint32_t name, uint32_t *by_name) {
    for (uint32_t i = 0; !by_name[name]; i++)
        if (i == suppressions->rules.count ||
            suppression_matches(suppressions->rules.items[i].pattern, names_text(names, name)))
            by_name[name] = i + 1;
    return by_name[name];
}

uint32_t *suppressions_by_stack(const struct suppressions *suppressions,
                                const struct catalog *catalog) {
    uint32_t *by_stack = memory_new(uint32_t, catalog->stacks.count);
    if (suppressions->rules.count == 0)
        return by_stack;
    g_autofree uint32_t *by_frame = memory_new(uint32_t, catalog->frames.count);
    g_autofree uint32_t *by_name = memory_new(uint32_t, catalog->names.texts.count);
    for (uint32_t i = 1; i < catalog->frames.count; i++) {
        const struct frame *frame = &catalog->frames.items[i];
        const uint32_t names[] = {frame->function, frame->file, frame->module};
        uint32_t first = UINT32_MAX;
        for (size_t part = 0; part < G_N_ELEMENTS(names); part++) {
            uint32_t rule = rule_for(suppressions, &catalog->names, names[part], by_name);
            first = MIN(first, rule);
        }
        by_frame[i] = first <= suppressions->rules.count ? first : 0;
    }
    for (size_t i = 1; i < catalog->stacks.count; i++) {
        struct stack stack = catalog->stacks.items[i];
        by_stack[i] = by_stack[stack.parent] ? by_stack[stack.parent] : by_frame[stack.frame];
    }
    return by_stack;
}
