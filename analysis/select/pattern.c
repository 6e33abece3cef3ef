#include "analysis/select/pattern.h"

bool pattern_compile(struct pattern *pattern, const char *flag, const text_array *texts,
                     struct error *err) {
    *pattern = (struct pattern){0};
    g_autoptr(GString) any = g_string_new(NULL);
    for (size_t i = 0; i < texts->count; i++)
        g_string_append_printf(any, "%s%s", i ? "|" : "", texts->items[i]);
    int status = texts->count ? regcomp(&pattern->regex, any->str, REG_EXTENDED | REG_NOSUB) : 0;
    pattern->given = texts->count && status == 0;
    if (status == 0)
        return true;
    char reason[128];
    regerror(status, &pattern->regex, reason, sizeof reason);
    return error_set(err, "%s: '%s' is not a regular expression: %s", flag, any->str, reason);
}

static bool name_matches(struct pattern *pattern, const struct names *names, uint32_t name) {
    if (name >= pattern->by_name.count)
        array_resize(&pattern->by_name, names->texts.count);
    uint8_t *known = &pattern->by_name.items[name];
    if (!*known)
        *known = 1 + (name && regexec(&pattern->regex, names_text(names, name), 0, NULL, 0) == 0);
    return *known == 2;
}

bool pattern_matches(struct pattern *pattern, const struct catalog *catalog, uint32_t frame) {
    const struct frame *found = &catalog->frames.items[frame];
    return pattern->given && (name_matches(pattern, &catalog->names, found->function) ||
                              name_matches(pattern, &catalog->names, found->file));
}

void pattern_free(struct pattern *pattern) {
    if (pattern->given)
        regfree(&pattern->regex);
    array_free(&pattern->by_name);
    pattern->given = false;
}
