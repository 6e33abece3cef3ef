/* The C's side of tests/vectors.json, and the bounds on regular expressions. */
#include "analysis/select/amounts.h"
#include "analysis/select/pattern.h"
#include "base/quantity.h"
#include "model/limits.h"
#include "tests/support/run.h"
#include "tests/support/unit.h"

#include <jansson.h>

static json_t *vectors;
static json_t *row;

/* Sets `row` to each vector of a kind in turn; there must be some. */
static bool take(const char *kind, size_t index) {
    row = json_array_get(json_object_get(vectors, kind), index);
    assert_true(row || index);
    return row;
}

static const char *text_at(size_t column) {
    return json_string_value(json_array_get(row, column));
}

static int64_t number_in(const json_t *list, size_t index) {
    return json_integer_value(json_array_get(list, index));
}

TEST(values_changes_counts_and_shares_are_written_as_the_page_writes_them) {
    for (size_t i = 0; take("values", i); i++)
        assert_string_equal(quantity_in(text_at(0), number_in(row, 1)).text, text_at(2));
    for (size_t i = 0; take("units", i); i++) {
        json_t *units = json_array_get(row, 0);
        for (size_t j = 0; j < json_array_size(units); j++)
            assert_string_equal(quantity_in(json_string_value(json_array_get(units, j)), 2).text,
                                text_at(1));
    }
    for (size_t i = 0; take("changes", i); i++)
        assert_string_equal(quantity_change(text_at(0), number_in(row, 1)).text, text_at(2));
    for (size_t i = 0; take("counted", i); i++)
        assert_string_equal(quantity_counted(number_in(row, 1), text_at(0)).text, text_at(2));
    for (size_t i = 0; take("shares", i); i++)
        assert_string_equal(quantity_share(number_in(row, 0), number_in(row, 1)).text, text_at(2));
}

static void run_ticks(struct run *run) {
    ARRAY(struct event) events = {0};
    for (size_t tick = 0; take("ticks", tick); tick++) {
        if (tick)
            array_push(&events, SNAPSHOT);
        for (size_t i = 0; i < json_array_size(row); i++) {
            json_t *event = json_array_get(row, i);
            uint64_t address = 0x1000 * (uint64_t)number_in(event, 1);
            array_push(&events, json_array_size(event) == 2
                                    ? FREE(address)
                                    : ALLOCATE(address, (uint64_t)number_in(event, 3),
                                               (uint32_t)number_in(event, 2)));
        }
    }
    run_events(run, &(struct tally_options){.most_snapshots = 100}, events.items, events.count);
    array_free(&events);
}

TEST(each_rule_gives_a_range_the_amounts_that_the_page_gives_it) {
    struct run run;
    run_ticks(&run);
    for (size_t i = 0; take("ranges", i); i++) {
        struct metric metric = *profile_metric(&run.profile, METRIC_GROWTH);
        for (metric.rule = 0; !g_str_equal(range_rule_names[metric.rule], text_at(0));)
            metric.rule++;
        struct selection selection = {
            .profile = &run.profile,
            .metric = &metric,
            .range = {(size_t)number_in(row, 1), (size_t)number_in(row, 2)}};
        g_autofree struct amount *amounts = selection_amounts(&selection);
        for (size_t site = 0; site < json_array_size(json_array_get(row, 3)); site++) {
            assert_int_equal(amounts[site].value, number_in(json_array_get(row, 3), site));
            assert_int_equal(amounts[site].count, number_in(json_array_get(row, 4), site));
        }
    }
    profile_free(&run.profile);
}

static text_array all_texts(void) {
    text_array texts = {0};
    for (size_t i = 0; take("texts", i); i++)
        array_push(&texts, json_string_value(row));
    return texts;
}

/* Whether the expression matches each text, as a function's name; NULL if it is refused. */
static bool *match(const char *expression, const text_array *texts, struct error *err) {
    struct catalog catalog;
    struct pattern pattern;
    catalog_init(&catalog);
    size_t first = catalog.frames.count;
    for (size_t i = 0; i < texts->count; i++)
        table_intern(&catalog.frames,
                     &(struct frame){.function = names_intern(&catalog.names, texts->items[i])});
    bool ok = pattern_compile(&pattern, "focus", &(text_array){&expression, 1, 1}, err) &&
              pattern_scan(&pattern, &catalog, err);
    bool *found = ok ? memory_new(bool, texts->count) : NULL;
    for (size_t i = 0; ok && i < texts->count; i++)
        found[i] = pattern_matches(&pattern, &catalog, (uint32_t)(first + i));
    pattern_free(&pattern);
    catalog_free(&catalog);
    return found;
}

static void check_matches(const char *kind, bool is_search) {
    text_array texts = all_texts();
    struct error err = {0};
    for (size_t i = 0; take(kind, i); i++) {
        g_autofree bool *found =
            is_search ? pattern_search(text_at(0), &texts) : match(text_at(0), &texts, &err);
        json_auto_t *chosen = json_array();
        for (size_t j = 0; found && j < texts.count; j++)
            if (found[j])
                json_array_append_new(chosen, json_string(texts.items[j]));
        if (!found || !json_equal(chosen, json_array_get(row, 1)))
            fail_msg("%s matches %s. %s", text_at(0), json_dumps(chosen, 0), err.message);
    }
    array_free(&texts);
}

TEST(a_regular_expression_matches_what_it_does_in_the_page) {
    check_matches("patterns", false);
}

TEST(posix_and_gnu_spellings_keep_their_meaning) {
    check_matches("posix", false);
}

TEST(a_search_finds_plain_text_first_as_in_the_page) {
    check_matches("searches", true);
}

TEST(a_malformed_expression_is_refused) {
    for (size_t i = 0; take("malformed", i); i++) {
        struct error err;
        assert_null(match(json_string_value(row), &(text_array){0}, &err));
        assert_contains(err.message, "is not a regular expression");
    }
}

TEST(an_expression_that_backtracks_without_end_still_gets_the_right_answer) {
    g_autofree char *run = g_strnfill(2000, 'a'), *ended = g_strconcat(run, "-c", NULL);
    text_array texts = {(const char *[]){run, ended}, 2, 2};
    static const char *const expressions[] = {"^(a*)*b|c", "(a+)+\\d|c$", ".+.+.{1,}.{1,}[bc]"};
    for (size_t i = 0; i < G_N_ELEMENTS(expressions); i++) {
        struct error err;
        g_autofree bool *found = match(expressions[i], &texts, &err);
        assert_true(found && !found[0] && found[1]);
    }
}

TEST(the_longest_name_that_a_capture_can_have_is_matched) {
    g_autofree char *name = g_strnfill(LIMIT_STRING_BYTES, 'a');
    text_array texts = {(const char *[]){name}, 1, 1};
    struct error err;
    g_autofree bool *missed = match("[a-z]+\\d", &texts, &err), *found = match("a.*", &texts, &err);
    assert_true(missed && !*missed && found && *found);
}

TEST(an_expression_that_no_method_can_afford_is_refused) {
    g_autofree char *run = g_strnfill(2000, 'a');
    text_array texts = {(const char *[]){run}, 1, 1};
    static const char *const expressions[] = {"(a*)*\\1\\d", "(.{1,900}){1,900}\\d"};
    for (size_t i = 0; i < G_N_ELEMENTS(expressions); i++) {
        struct error err;
        assert_null(match(expressions[i], &texts, &err));
        assert_contains(err.message, "takes too long");
        assert_null(pattern_search(expressions[i], &texts));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_changes_counts_and_shares_are_written_as_the_page_writes_them),
        cmocka_unit_test(each_rule_gives_a_range_the_amounts_that_the_page_gives_it),
        cmocka_unit_test(a_regular_expression_matches_what_it_does_in_the_page),
        cmocka_unit_test(posix_and_gnu_spellings_keep_their_meaning),
        cmocka_unit_test(a_search_finds_plain_text_first_as_in_the_page),
        cmocka_unit_test(a_malformed_expression_is_refused),
        cmocka_unit_test(an_expression_that_backtracks_without_end_still_gets_the_right_answer),
        cmocka_unit_test(the_longest_name_that_a_capture_can_have_is_matched),
        cmocka_unit_test(an_expression_that_no_method_can_afford_is_refused),
    };
    vectors = json_load_file("tests/vectors.json", 0, NULL);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    json_decref(vectors);
    return failed;
}
