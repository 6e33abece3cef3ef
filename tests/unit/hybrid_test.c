/* Stacks are written as words. In a Python stack, `+name` continues its caller's loop. */
#include "aggregate/hybrid.h"
#include "tests/support/unit.h"

#define LOOP "_PyEval_EvalFrameDefault"

struct shape {
    uint32_t outer_loops;
    bool from_inside;
};

static uint32_t build(struct catalog *catalog, stack_table *stacks, const char *text,
                      uint16_t kind) {
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    uint32_t stack = STACK_EMPTY;
    for (char **word = words; *word; word++) {
        bool continued = **word == '+';
        struct frame frame = {.function = names_intern(&catalog->names, *word + continued),
                              .kind = kind,
                              .flags = continued ? FRAME_CONTINUED : 0};
        stack = stacks_push(stacks, stack, catalog_frame(catalog, frame));
    }
    return stack;
}

/* `pairs` alternates Python and native stacks, and ends with NULL. */
static char *merge_all(struct shape shape, const char *const *pairs) {
    struct capture capture;
    capture_init(&capture);
    capture.native.pairs_from_inside = shape.from_inside;
    uint32_t by_native[8] = {0};
    struct symbolized native = {.by_native = by_native};
    stacks_init(&native.stacks);
    for (uint32_t i = 1; *pairs; pairs += 2, i++) {
        uint32_t python = build(&capture.catalog, &capture.catalog.stacks, pairs[0], FRAME_PYTHON);
        by_native[i] = build(&capture.catalog, &native.stacks, pairs[1], FRAME_NATIVE);
        array_push(&capture.native.stacks, (struct native_stack){.outer_loops = shape.outer_loops});
        capture_site(&capture, (struct capture_site){.stack = python, .native = i});
    }
    hybrid_merge(&capture, &native);
    GString *text = g_string_new(NULL);
    id_array path = {0};
    for (size_t site = 0; site < capture.sites.count; site++) {
        stacks_unwind(&capture.catalog.stacks, capture.sites.items[site].stack, &path);
        g_string_append(text, site ? "| " : "");
        for (size_t i = 0; i < path.count; i++)
            g_string_append_printf(text, "%s ", catalog_function(&capture.catalog, path.items[i]));
    }
    g_string_append(text, *facts_text(&capture.facts, FACT_WARNING) ? "(warned)" : "");
    array_free(&path);
    stacks_free(&native.stacks);
    capture_free(&capture);
    return g_strchomp(g_string_free(text, FALSE));
}

#define MERGE_WITH(field, ...) merge_all((struct shape){field}, (const char *[]){__VA_ARGS__, NULL})
#define MERGE(...) MERGE_WITH(.outer_loops = 0, __VA_ARGS__)

TEST(each_loop_becomes_its_python_frame) {
    assert_owned_string(MERGE("a b", "start " LOOP " call " LOOP " malloc"),
                        "start a call b malloc");
}

TEST(continued_frames_share_their_entry_frames_loop) {
    assert_owned_string(MERGE("a +b +c d", LOOP " partial " LOOP " leaf"), "a b c partial d leaf");
}

TEST(a_loop_that_has_announced_no_frame_shifts_nothing) {
    assert_owned_string(MERGE("a", LOOP " call " LOOP " push"), "a call " LOOP " push");
}

TEST(tail_call_handlers_are_loops_and_count_once_with_their_caller) {
    assert_owned_string(MERGE("a b", "_TAIL_CALL_CALL call " LOOP " _TAIL_CALL_BUILD_LIST leaf"),
                        "a call b leaf");
}

TEST(the_wrapper_is_a_loop_alone_and_not_a_second_one) {
    assert_owned_string(MERGE("a b", "_PyEval_EvalFrame x _PyEval_EvalFrame " LOOP " leaf"),
                        "_PyEval_EvalFrame a x _PyEval_EvalFrame b leaf");
}

TEST(what_ran_before_tracking_began_is_cut) {
    assert_owned_string(MERGE_WITH(.outer_loops = 1, "a", "main " LOOP " exec " LOOP " leaf"),
                        "a leaf");
    assert_owned_string(MERGE_WITH(.outer_loops = 1, "+a b", "main " LOOP " exec " LOOP " leaf"),
                        "a exec b leaf");
}

TEST(old_captures_pair_from_the_inner_end) {
    assert_owned_string(MERGE_WITH(.from_inside = true, "b", "main " LOOP " exec " LOOP " leaf"),
                        "b leaf");
}

TEST(a_thread_without_python_keeps_its_native_stack) {
    assert_owned_string(MERGE("", "clone worker leaf"), "clone worker leaf");
}

TEST(python_frames_survive_a_stripped_interpreter) {
    assert_owned_string(MERGE("a +b c", "python+0x10 " LOOP " leaf"), "a b c (warned)");
}

TEST(sites_that_share_one_half_stay_apart) {
    assert_owned_string(MERGE("a", LOOP " x", "a", LOOP " y", "b", LOOP " x"), "a x | a y | b x");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_loop_becomes_its_python_frame),
        cmocka_unit_test(continued_frames_share_their_entry_frames_loop),
        cmocka_unit_test(a_loop_that_has_announced_no_frame_shifts_nothing),
        cmocka_unit_test(tail_call_handlers_are_loops_and_count_once_with_their_caller),
        cmocka_unit_test(the_wrapper_is_a_loop_alone_and_not_a_second_one),
        cmocka_unit_test(what_ran_before_tracking_began_is_cut),
        cmocka_unit_test(old_captures_pair_from_the_inner_end),
        cmocka_unit_test(a_thread_without_python_keeps_its_native_stack),
        cmocka_unit_test(python_frames_survive_a_stripped_interpreter),
        cmocka_unit_test(sites_that_share_one_half_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
