/* The terminal UI without a terminal: keys in, a canvas out. */
#include "base/quantity.h"
#include "base/text.h"
#include "tests/support/analysis.h"
#include "tests/support/unit.h"
#include "tui/carry.h"
#include "tui/follow.h"

struct session {
    struct analysis analysis, baseline;
    struct app app;
    struct canvas canvas;
};

static void load(struct analysis *analysis, const char *name) {
    g_autoptr(GString) bytes = fixture(name, FIXTURE_AS_IT_IS);
    const char *path = file_of(bytes->str, bytes->len);
    assert_true(run_analysis(analysis, path,
                             (struct ingest_options){.most_snapshots = INGEST_UNSET,
                                                     .temporary_threshold = INGEST_UNSET}));
}

static struct session *session_new(const char *name) {
    struct session *session = memory_new(struct session, 1);
    load(&session->analysis, name);
    load(&session->baseline, "memray/v13-plain.bin");
    app_init(&session->app, &session->analysis,
             &(struct app_options){.baseline = &session->baseline,
                                   .source_policy = SOURCE_ALL_CONFIDENTIAL});
    return session;
}

static void session_free(struct session *session) {
    app_free(&session->app);
    analysis_close(&session->analysis);
    analysis_close(&session->baseline);
    canvas_free(&session->canvas);
    g_free(session);
}

static void type(struct session *session, const char *keys) {
    for (; *keys; keys++)
        app_take(&session->app, (struct input){.key = *keys});
}

static char *line_of(const struct canvas *canvas, int y) {
    GString *line = g_string_new(NULL);
    for (int x = 0; x < canvas->width; x++)
        g_string_append(line, canvas_cell(canvas, x, y)->text);
    return g_string_free(line, FALSE);
}

static void draw(struct session *session, int width, int height) {
    canvas_clear(&session->canvas, width, height);
    layout_draw(&session->app, &session->canvas);
    for (int y = 0; y < height; y++) {
        g_autofree char *line = line_of(&session->canvas, y);
        assert_int_equal(text_width(line), width);
        assert_true(session->canvas.unicode || g_str_is_ascii(line));
    }
}

TEST(a_pen_measures_wide_and_combining_characters_and_escapes_controls) {
    struct canvas canvas = {.unicode = true};
    canvas_clear(&canvas, 9, 3);
    const struct area area = {0, 0, 9, 3};
    struct pen pens[] = {canvas_pen(&canvas, area, 0), canvas_pen(&canvas, area, 1),
                         canvas_pen(&canvas, area, 2)};
    pen_put(&pens[0], STYLE_PLAIN, "読み込みです");
    pen_put(&pens[1], STYLE_PLAIN, "e\u0301\033[m");
    canvas.unicode = false;
    pen_put_right(&pens[2], STYLE_PLAIN, "読e\u0301");
    assert_owned_string(line_of(&canvas, 0), "読み込.. ");
    assert_owned_string(line_of(&canvas, 1), "e\u0301\\x1b[m  ");
    assert_owned_string(line_of(&canvas, 2), "      ??e");
    canvas_free(&canvas);
}

/* The sum of what every branch has on its own, with all of them opened. */
static int64_t sum_of_own(struct branches *branches) {
    int64_t sum = 0;
    for (uint32_t id = 0; id < branches->all.count; id++) {
        int64_t own = branches_open(branches, id)->own.value;
        assert_true(own >= 0);
        sum += own;
    }
    return sum;
}

TEST(no_fold_or_direction_changes_the_total) {
    struct session *session = session_new("memray/v13-pymalloc.bin");
    struct model *model = &session->app.model;
    size_t sizes[2] = {0};
    for (const char *key = "firvrifv"; *key; key++) {
        type(session, (char[]){*key, 0});
        assert_int_equal(sum_of_own(model_branches(model)), session->analysis.profile.peak_bytes);
        sizes[model->folds.libraries] = model->branches.all.count;
    }
    assert_true(sizes[true] < sizes[false]);
    session_free(session);
}

TEST(the_first_level_of_the_inverted_tree_is_what_functions_hold_themselves) {
    struct session *session = session_new("memray/v13-pymalloc.bin");
    struct model *model = &session->app.model;
    type(session, "iv");
    const function_rows *rows = model_functions(model);
    struct branch root = *branches_open(model_branches(model), BRANCH_ROOT);
    assert_true(rows->count > 10);
    for (size_t row = 0; row < rows->count; row++) {
        int64_t own = 0;
        for (uint32_t i = 0; i < root.child_count; i++) {
            const struct branch *child = &model->branches.all.items[root.first_child + i];
            if (model_function(model, child->frame) == rows->items[row].frame)
                own += child->amount.value;
        }
        assert_int_equal(own, rows->items[row].own.value);
    }
    session_free(session);
}

TEST(any_inputs_at_any_size_give_a_whole_screen) {
    static const char *const captures[] = {"memray/v13-plain.bin",     "memray/v11-killed.bin",
                                           "memray/v12-aggregate.bin", "memray/v11-forkchild.bin",
                                           "memray/v13-objects.bin",   "tracer/census.bin"};
    static const char keys[] = "1234567SH\t\n\n\n\033jjjkhlldJK/sa[]{}0pPmtvfir?q";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(captures); i++) {
        struct session *session = session_new(captures[i]);
        for (int step = 0; step < 1200; step++) {
            int limit = step % 3 ? 160 : 16;
            int width = g_rand_int_range(random, 1, limit),
                height = g_rand_int_range(random, 1, limit / 4 + 8);
            struct input input = {keys[g_rand_int_range(random, 0, sizeof keys - 1)],
                                  g_rand_int_range(random, 0, width),
                                  g_rand_int_range(random, 0, height)};
            if (g_rand_int_range(random, 0, 3) == 0)
                input.key = g_rand_int_range(random, INPUT_BACKSPACE, INPUT_WHEEL_DOWN + 1);
            session->canvas.unicode = step % 2;
            if (g_rand_boolean(random))
                draw(session, width, height);
            app_take(&session->app, input);
        }
        session_free(session);
    }
}

TEST(a_second_reading_of_the_same_capture_shows_the_same_screen) {
    static const char keys[] = "1223344SSH\n\n\njjjkldsa[]{}pPvfirq";
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    struct session *earlier = session_new("memray/v13-plain.bin");
    for (int round = 0; round < 25; round++) {
        for (int step = 0; step < 8; step++) {
            draw(earlier, 80, 24);
            type(earlier, (char[]){keys[g_rand_int_range(random, 0, sizeof keys - 1)], 0});
        }
        draw(earlier, 80, 24);
        struct session *later = session_new("memray/v13-plain.bin");
        carry_choices(&later->app, &earlier->app);
        carry_places(&later->app, &earlier->app);
        draw(later, 80, 24);
        for (int y = 0; y < 24; y++) {
            g_autofree char *line = line_of(&earlier->canvas, y);
            assert_owned_string(line_of(&later->canvas, y), line);
        }
        session_free(earlier);
        earlier = later;
    }
    session_free(earlier);
}

TEST(following_takes_a_fifth_of_a_core_however_long_a_reading_is) {
    assert_int_equal(follower_interval_ns(NS_PER_MS), NS_PER_SECOND / 2);
    assert_int_equal(follower_interval_ns(60 * NS_PER_SECOND), 300 * NS_PER_SECOND);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pen_measures_wide_and_combining_characters_and_escapes_controls),
        cmocka_unit_test(no_fold_or_direction_changes_the_total),
        cmocka_unit_test(the_first_level_of_the_inverted_tree_is_what_functions_hold_themselves),
        cmocka_unit_test(any_inputs_at_any_size_give_a_whole_screen),
        cmocka_unit_test(a_second_reading_of_the_same_capture_shows_the_same_screen),
        cmocka_unit_test(following_takes_a_fifth_of_a_core_however_long_a_reading_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
