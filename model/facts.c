#include "model/facts.h"

#include "base/text.h"

#include <inttypes.h>

static char *valid_copy(const char *text) {
    GString *valid = g_string_new(NULL);
    text_append_utf8(valid, text, strlen(text));
    return g_string_free(valid, FALSE);
}

const char *const ending_names[ENDINGS] = {[ENDING_COMPLETE] = "complete",
                                           [ENDING_LOSSY] = "lossy",
                                           [ENDING_KILLED] = "killed",
                                           [ENDING_DAMAGED] = "damaged"};

void facts_add(fact_list *facts, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    array_push(facts, (struct fact){valid_copy(name), valid_copy(value)});
}

void facts_add_int(fact_list *facts, const char *name, int64_t value) {
    facts_add(facts, name, "%" PRId64, value);
}

void facts_free(fact_list *facts) {
    for (size_t i = 0; i < facts->count; i++) {
        g_free(facts->items[i].name);
        g_free(facts->items[i].value);
    }
    array_free(facts);
}

const char *facts_next(const fact_list *facts, const char *name, size_t *next) {
    while (*next < facts->count) {
        const struct fact *fact = &facts->items[(*next)++];
        if (g_str_equal(fact->name, name))
            return fact->value;
    }
    return NULL;
}

const char *facts_text(const fact_list *facts, const char *name) {
    const char *value = facts_next(facts, name, &(size_t){0});
    return value ? value : "";
}

int64_t facts_int(const fact_list *facts, const char *name) {
    return g_ascii_strtoll(facts_text(facts, name), NULL, 10);
}
