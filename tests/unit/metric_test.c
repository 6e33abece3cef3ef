#include "model/metric.h"
#include "tests/support/unit.h"

/* "title|heading|counts|whole|ranged" */
static char *words_of(const char *name, const char *unit) {
    struct names names;
    names_init(&names);
    struct metric metric = metric_describe(&names, name, unit, TIMELINE_NONE);
    char *words = g_strjoin("|", metric.title, metric.heading, metric.counts, metric.whole,
                            metric.ranged, NULL);
    names_free(&names);
    return words;
}

TEST(a_metric_in_the_table_has_its_own_words) {
    assert_owned_string(words_of("leaks", "bytes"),
                        "Left at the end|Size|block|left at the end|allocated and not freed");
    assert_owned_string(words_of("cpu", "nanoseconds"),
                        "CPU time|Time|sample|of CPU time|of CPU time");
    assert_owned_string(words_of("inuse_space", "bytes"), "In use|Size|object|in use|in use");
}

TEST(a_metric_that_only_a_file_names_gets_words_from_its_unit) {
    assert_owned_string(words_of("io", "ms"), "io|Time|sample|of io|of io");
    assert_owned_string(words_of("read", "kilobytes"), "read|Size|sample|of read|of read");
    assert_owned_string(words_of("power", "joules"), "power|Value|sample|of power|of power");
    assert_owned_string(words_of("cycles", "count"), "cycles|Count||cycles|cycles");
}

TEST(a_known_name_with_another_unit_is_another_metric) {
    assert_owned_string(words_of("peak", "volts"), "peak|Value|sample|of peak|of peak");
    assert_int_equal(metric_row("peak", "volts")->rule, RULE_SUM);
    assert_int_equal(metric_row("peak", "bytes")->rule, RULE_PEAK);
}

TEST(no_row_hides_another_or_has_half_its_pprof_types) {
    for (const struct metric *row = metric_rows; row->name; row++) {
        assert_ptr_equal(metric_row(row->name, row->unit), row);
        assert_int_equal(!row->pprof_counts, !row->pprof_values);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_metric_in_the_table_has_its_own_words),
        cmocka_unit_test(a_metric_that_only_a_file_names_gets_words_from_its_unit),
        cmocka_unit_test(a_known_name_with_another_unit_is_another_metric),
        cmocka_unit_test(no_row_hides_another_or_has_half_its_pprof_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
