/* Verdicts on sampled curves, which are drawn here as the recorder would pick them. */
#include "analysis/leaks/chance.h"
#include "analysis/leaks/verdict.h"
#include "tests/support/unit.h"

#include <math.h>

enum { PERIOD = 512 << 10, BLOCKS_PER_PICK = 1000, RUNS = 300 };

/* The times, as shares of the run, at which one pick comes and goes. */
typedef void lifetime(GRand *random, double *born, double *died);

static void leak(GRand *random, double *born, double *died) {
    *born = g_rand_double(random);
    *died = 2;
}

/* A quarter of them are live at any time. */
static void full_cache(GRand *random, double *born, double *died) {
    *born = g_rand_double_range(random, -1.0 / 3, 1);
    *died = *born + 1.0 / 3;
}

static void filling_cache(GRand *random, double *born, double *died) {
    *born = -log(1 - g_rand_double(random)) / 4;
    *died = INFINITY;
}

/* How many of the runs get the verdict. */
static int count(lifetime *draw, int picks, enum verdict verdict) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int64_t end_ns[CURVE_POINTS];
    int found = 0;
    for (int run = 0; run < RUNS; run++) {
        struct curve curve = {.sample_bytes = PERIOD};
        for (int pick = 0; pick < picks; pick++) {
            double born, died;
            draw(random, &born, &died);
            for (int at = 0; at < CURVE_POINTS; at++) {
                struct point *point = &curve.points[at];
                bool is_live = born * CURVE_POINTS <= at && at < died * CURVE_POINTS;
                point->high = point->low += is_live ? PERIOD : 0;
                point->blocks += is_live ? BLOCKS_PER_PICK : 0;
                end_ns[at] = at * INT64_C(10000000);
            }
        }
        struct judgement seeming = verdict_judge(curve.points, end_ns, CURVE_POINTS, 0);
        found += chance_review(seeming, &curve, 0, CURVE_POINTS).verdict == verdict;
    }
    return found;
}

static void a_handful_of_picks_gets_no_verdict(void **state) {
    (void)state;
    assert_int_equal(count(leak, 8, VERDICT_UNJUDGED), RUNS);
    assert_int_equal(count(full_cache, 8, VERDICT_UNJUDGED), RUNS);
}

static void caches_are_seldom_taken_for_leaks(void **state) {
    (void)state;
    for (int picks = 20; picks <= 1280; picks *= 2) {
        assert_in_range(count(full_cache, picks, VERDICT_GROWING), 0, RUNS / 100);
        assert_in_range(count(filling_cache, picks, VERDICT_GROWING), 0, RUNS / 20);
    }
}

static void a_leak_of_a_hundred_picks_is_found(void **state) {
    (void)state;
    assert_in_range(count(leak, 100, VERDICT_GROWING), RUNS * 9 / 10, RUNS);
    assert_in_range(count(leak, 400, VERDICT_GROWING), RUNS * 98 / 100, RUNS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handful_of_picks_gets_no_verdict),
        cmocka_unit_test(caches_are_seldom_taken_for_leaks),
        cmocka_unit_test(a_leak_of_a_hundred_picks_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
