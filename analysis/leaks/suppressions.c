#include "analysis/leaks/suppressions.h"

#define RULE_PREFIX "leak:"

bool suppressions_add_line(struct suppressions *suppressions, const char *line) {
    g_autofree char *text = g_strstrip(g_strdup(line));
    if (!g_str_has_prefix(text, RULE_PREFIX))
        return !*text || *text == '#';
    const char *pattern = text + strlen(RULE_PREFIX);
    for (size_t i = 0; i < MIN(suppressions->rules.count, SUPPRESSIONS_MOST); i++)
        if (g_str_equal(suppressions->rules.items[i].pattern, pattern))
            return true;
    if (*pattern && suppressions->rules.count <= SUPPRESSIONS_MOST)
        array_push(&suppressions->rules, (struct suppression){.pattern = g_strdup(pattern)});
    return true;
}

static void add_embedded(struct suppressions *suppressions, const struct profile *profile) {
    for (size_t i = 0; i < profile->processes.count; i++) {
        const fact_list *facts = profile->processes.items[i]->facts;
        const char *line;
        for (size_t next = 0; (line = facts_next(facts, FACT_SUPPRESSION, &next));)
            suppressions_add_line(suppressions, line);
        for (size_t next = 0; (line = facts_next(facts, FACT_STOCK_SUPPRESSION, &next));)
            suppressions_add_line(suppressions, line);
    }
}

struct suppressions suppressions_in_force(const struct suppressions *given,
                                          const struct profile *profile) {
    struct suppressions all = {.rules_given = given && given->rules_given};
    for (size_t i = 0; given && i < given->rules.count; i++)
        array_push(&all.rules,
                   (struct suppression){.pattern = g_strdup(given->rules.items[i].pattern)});
    add_embedded(&all, profile);
    return all;
}

void suppressions_free(struct suppressions *suppressions) {
    for (size_t i = 0; i < suppressions->rules.count; i++)
        g_free(suppressions->rules.items[i].pattern);
    array_free(&suppressions->rules);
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
