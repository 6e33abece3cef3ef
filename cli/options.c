#include "cli/options.h"

#include "base/quantity.h"
#include "cli/suggest.h"

#include <getopt.h>
#include <inttypes.h>

enum { FIRST_LONG_CODE = 256 };

struct bound_option {
    const struct option_spec *spec;
    void *field;
    int code; /* what getopt_long() returns for it */
};

typedef ARRAY(struct bound_option) bound_options;

static bound_options bind(const struct option_group *const *groups, void *settings) {
    bound_options bound = {0};
    for (; *groups; groups++)
        for (const struct option_spec *spec = (*groups)->specs; spec->name; spec++)
            array_push(&bound,
                       (struct bound_option){spec, (char *)settings + spec->offset,
                                             spec->letter ? spec->letter
                                                          : FIRST_LONG_CODE + (int)bound.count});
    return bound;
}

static bool holds_number(enum option_type type) {
    return type >= OPTION_COUNT && type <= OPTION_CHOICE;
}

static bool parse_choice(const struct option_spec *spec, const char *text, int64_t *index,
                         struct error *err) {
    for (*index = 0; spec->choices[*index]; ++*index)
        if (g_str_equal(spec->choices[*index], text))
            return true;
    g_autofree char *list = g_strjoinv(", ", (char **)spec->choices);
    return error_set(err, "'%s' is not one of %s", text, list);
}

static bool parse_number(const struct option_spec *spec, const char *text, int64_t *number,
                         struct error *err) {
    if (spec->type == OPTION_CHOICE)
        return parse_choice(spec, text, number, err);
    bool (*parse)(const char *, int64_t *, struct error *) =
        spec->type == OPTION_SIZE ? quantity_parse_size : quantity_parse_time;
    if (!(spec->type == OPTION_COUNT ? quantity_parse_count : parse)(text, number, err))
        return false;
    if (*number < spec->least)
        return error_set(err, "%s is less than the least, %" PRId64, text, spec->least);
    return !spec->most || *number <= spec->most ||
           error_set(err, "%s is more than the most, %" PRId64, text, spec->most);
}

static bool apply(struct bound_option option, const char *text, struct error *err) {
    const struct option_spec *spec = option.spec;
    bool ok = true;
    if (holds_number(spec->type)) {
        ok = parse_number(spec, text, option.field, err);
    } else if (g_strcmp0(spec->argument, "DIR") == 0 && !g_file_test(text, G_FILE_TEST_IS_DIR)) {
        ok = error_set(err, "%s is not a folder", text);
    } else if (spec->type == OPTION_FLAG) {
        *(bool *)option.field = true;
    } else if (spec->type == OPTION_TEXT) {
        *(const char **)option.field = text;
    } else if (spec->type == OPTION_TEXTS) {
        ok = !spec->choices || parse_choice(spec, text, &(int64_t){0}, err);
        array_push((text_array *)option.field, text);
    }
    return ok || error_set(err, "--%s: %s", spec->name, err->message);
}

static bool explain_refusal(const bound_options *bound, int code, char **argv, struct error *err) {
    const char *word = argv[optind - 1];
    for (size_t i = 0; i < bound->count; i++) {
        const struct option_spec *spec = bound->items[i].spec;
        if (bound->items[i].code == optopt)
            return code == ':'
                       ? error_set(err, "--%s needs a value: %s", spec->name, spec->argument)
                       : error_set(err, "--%s takes no value", spec->name);
    }
    if (optopt)
        return error_set(err, "%s has no option -%c; see `tracekit help %s`", argv[0], optopt,
                         argv[0]);
    g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < bound->count; i++)
        suggestion_consider(&suggestion, bound->items[i].spec->name);
    if (suggestion.best)
        return error_set(err, "%s has no option --%s; did you mean --%s?", argv[0], name,
                         suggestion.best);
    return error_set(err, "%s has no option --%s; see `tracekit help %s`", argv[0], name, argv[0]);
}

static bool run_getopt(const bound_options *bound, int argc, char **argv,
                       struct parsed_options *parsed, struct error *err) {
    g_autofree struct option *table = memory_new(struct option, bound->count + 2);
    g_autoptr(GString) letters = g_string_new(parsed->stops_at_operand ? "+:h" : ":h");
    table[bound->count] = (struct option){.name = "help", .val = 'h'};
    for (size_t i = 0; i < bound->count; i++) {
        const struct option_spec *spec = bound->items[i].spec;
        table[i] = (struct option){spec->name, spec->argument != NULL, NULL, bound->items[i].code};
        if (spec->letter)
            g_string_append_printf(letters, "%c%s", spec->letter, spec->argument ? ":" : "");
    }
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, letters->str, table, NULL)) != -1;) {
        if (code == ':' || code == '?')
            return explain_refusal(bound, code, argv, err);
        parsed->wants_help = parsed->wants_help || code == 'h';
        for (size_t i = 0; i < bound->count; i++)
            if (bound->items[i].code == code && !apply(bound->items[i], optarg, err))
                return false;
    }
    return true;
}

bool options_parse(const struct option_group *const *groups, int argc, char **argv, void *settings,
                   struct parsed_options *parsed, struct error *err) {
    bound_options bound = bind(groups, settings);
    for (size_t i = 0; i < bound.count; i++)
        if (holds_number(bound.items[i].spec->type))
            *(int64_t *)bound.items[i].field = OPTION_UNSET;
    bool ok = run_getopt(&bound, argc, argv, parsed, err);
    for (int i = optind; ok && i < argc; i++)
        array_push(&parsed->operands, argv[i]);
    array_free(&bound);
    return ok;
}

void options_free(const struct option_group *const *groups, void *settings) {
    bound_options bound = bind(groups, settings);
    for (size_t i = 0; i < bound.count; i++)
        if (bound.items[i].spec->type == OPTION_TEXTS)
            array_free((text_array *)bound.items[i].field);
    array_free(&bound);
}
