#include "analysis/leaks/suppressions.h"
#include "tests/support/unit.h"

TEST(a_pattern_is_a_substring_with_stars) {
    assert_true(suppression_matches("load", "app::load_config()"));
    assert_true(suppression_matches("app*config", "app::load_config()"));
    assert_false(suppression_matches("config*app", "app::load_config()"));
    assert_false(suppression_matches("Load", "load"));
    assert_false(suppression_matches("*", ""));
}

TEST(anchors_tie_the_ends) {
    assert_true(suppression_matches("^load$", "load"));
    assert_false(suppression_matches("^load", "reload"));
    assert_false(suppression_matches("load$", "loader"));
    assert_true(suppression_matches("load*$", "loader"));
}

TEST(a_piece_takes_its_first_occurrence_as_in_leak_sanitizer) {
    assert_false(suppression_matches("foo$", "foofoo"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pattern_is_a_substring_with_stars),
        cmocka_unit_test(anchors_tie_the_ends),
        cmocka_unit_test(a_piece_takes_its_first_occurrence_as_in_leak_sanitizer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
