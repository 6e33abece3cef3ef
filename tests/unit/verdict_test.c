/* Each threshold of the verdicts, held by a pair of made-up curves on either side of it. */
#include "analysis/leaks/verdict.h"
#include "base/quantity.h"
#include "tests/support/unit.h"

#define KB INT64_C(1000)
#define MB INT64_C(1000000)

enum { POINTS = 200, BUCKET_POINTS = 10, BUCKETS = POINTS / BUCKET_POINTS };

/* The curve under test. Unless a test says otherwise, its blocks go with its bytes. */
static struct point points[POINTS + 1];
static size_t length;

/* Raises the points from `first` to before `end`. */
static void add(size_t first, size_t end, int64_t bytes) {
    for (size_t at = first; at < end; at++)
        points[at] = (struct point){points[at].low + bytes, points[at].high + bytes,
                                    points[at].blocks + bytes};
}

static void flat(int64_t bytes) {
    length = POINTS;
    memset(points, 0, sizeof points);
    add(0, POINTS + 1, bytes);
}

/* The curve gains so much at the start of each of these buckets, and keeps it. */
static void rise_in(size_t first, size_t last, int64_t bytes) {
    for (size_t bucket = first; bucket <= last; bucket++)
        add(bucket * BUCKET_POINTS, POINTS + 1, bytes);
}

static void rise(size_t bucket, int64_t bytes) {
    rise_in(bucket, bucket, bytes);
}

/* The same at each point after `first`, up to `last`. */
static void ramp(size_t first, size_t last, int64_t bytes) {
    for (size_t at = first + 1; at <= last; at++)
        add(at, POINTS + 1, bytes);
}

static void empty_from(size_t first) {
    memset(points + first, 0, (POINTS - first) * sizeof *points);
}

static void keep_block_count(void) {
    for (size_t at = 0; at <= POINTS; at++)
        points[at].blocks = 100;
}

/* A point is 10 ms. */
static struct judgement judge_from(size_t start) {
    int64_t end_ns[POINTS + 1];
    for (size_t at = 0; at <= POINTS; at++)
        end_ns[at] = (int64_t)at * 10 * NS_PER_MS;
    return verdict_judge(points, end_ns, length, start);
}

static struct judgement judge(void) {
    return judge_from(0);
}

static bool grows_by(enum evidence evidence) {
    struct judgement found = judge();
    if (found.verdict == VERDICT_GROWING)
        assert_int_equal(found.evidence, evidence);
    return found.verdict == VERDICT_GROWING;
}

static bool grows(void) {
    return grows_by(EVIDENCE_PLAIN);
}

TEST(a_steady_leak_has_its_growth_and_rate_from_the_second_half) {
    flat(MB);
    ramp(0, POINTS, 10 * KB);
    struct judgement found = judge();
    assert_int_equal(found.verdict, VERDICT_GROWING);
    assert_int_equal(found.growth_bytes, MB);
    assert_int_equal(found.bytes_per_second, MB);
    assert_int_equal(found.since_ns, 900 * NS_PER_MS);
}

static bool grows_in_all(int64_t bytes) {
    flat(0);
    rise_in(10, 18, 6 * KB);
    rise(19, bytes - 54 * KB);
    return grows();
}

TEST(growth_must_reach_64_kib) {
    assert_true(grows_in_all(65536));
    assert_false(grows_in_all(65535));
}

static bool grows_at(int64_t base, size_t first, size_t second, size_t third) {
    flat(base);
    rise(first, 100 * KB);
    rise(second, 100 * KB);
    rise(third, 100 * KB);
    return grows();
}

TEST(growth_in_bursts_must_be_a_twentieth_of_what_is_held) {
    assert_true(grows_at(5700 * KB, 11, 14, 17));
    assert_false(grows_at(5800 * KB, 11, 14, 17));
}

TEST(the_floor_must_rise_three_times_over_five_buckets) {
    assert_true(grows_at(MB, 12, 15, 17));
    assert_false(grows_at(MB, 13, 15, 17));
    assert_false(grows_at(MB, 12, 12, 17));
}

static bool grows_steadily(int64_t base, size_t rises) {
    flat(base);
    rise_in(BUCKETS - rises, BUCKETS - 1, 100 * KB);
    return grows();
}

TEST(nine_rises_in_the_last_ten_buckets_need_only_half_a_percent) {
    assert_true(grows_steadily(179 * MB, 9));
    assert_false(grows_steadily(181 * MB, 9));
    assert_false(grows_steadily(100 * MB, 8));
}

TEST(a_steady_rise_in_blocks_counts_as_one_in_bytes) {
    assert_false(grows_at(50 * MB, 11, 14, 17));
    for (size_t at = 0; at < POINTS; at++)
        points[at].blocks = (int64_t)at;
    assert_true(grows());
}

static bool grows_with_middle_rise(int64_t bytes) {
    flat(MB);
    rise(11, 500 * KB - bytes);
    rise(14, bytes);
    rise(17, 500 * KB);
    return grows();
}

TEST(a_rise_under_a_fiftieth_of_the_gain_does_not_count) {
    assert_true(grows_with_middle_rise(20 * KB));
    assert_false(grows_with_middle_rise(19 * KB));
}

static bool grows_with_last_rise(size_t bucket, int64_t bytes) {
    flat(MB);
    rise(8, 400 * KB);
    rise(12, 400 * KB - bytes);
    rise(bucket, bytes);
    return grows();
}

TEST(the_last_quarter_must_have_an_eighth_of_the_gain) {
    assert_true(grows_with_last_rise(15, 100 * KB));
    assert_false(grows_with_last_rise(15, 99 * KB));
    assert_false(grows_with_last_rise(14, 100 * KB));
}

static bool grows_by_factors(int64_t first_percent, int64_t later_percent) {
    flat(MB);
    for (size_t bucket = 6; bucket <= 12; bucket += 3)
        rise(bucket,
             points[POINTS].low * ((bucket == 6 ? first_percent : later_percent) - 100) / 100);
    return grows();
}

TEST(three_doublings_need_no_rise_in_the_last_quarter) {
    assert_true(grows_by_factors(181, 181));
    assert_false(grows_by_factors(178, 178));
    assert_false(grows_by_factors(150, 200));
}

static bool grows_in_as_many_blocks(size_t falls) {
    flat(MB);
    rise_in(10, 19, MB);
    rise_in(6, 5 + falls, -KB);
    keep_block_count();
    return grows();
}

TEST(bytes_that_fall_twice_while_blocks_do_not_rise_are_a_full_cache) {
    assert_true(grows_in_as_many_blocks(1));
    assert_false(grows_in_as_many_blocks(2));
}

static bool is_slowing(void) {
    struct judgement found = judge();
    bool slowing = found.evidence == EVIDENCE_SLOWING;
    assert_int_equal(found.verdict, slowing ? VERDICT_LEVELLED : VERDICT_GROWING);
    return slowing;
}

static bool slows_to(int64_t third_quarter, int64_t last_quarter) {
    flat(0);
    rise_in(0, 9, MB);
    rise_in(10, 14, third_quarter);
    rise_in(15, 19, last_quarter);
    return is_slowing();
}

TEST(a_gain_that_shrinks_in_two_quarters_running_is_a_cache) {
    assert_true(slows_to(710 * KB, 500 * KB));
    assert_false(slows_to(730 * KB, 500 * KB));
    assert_false(slows_to(710 * KB, 520 * KB));
}

static bool stops_with(int64_t last_gain) {
    flat(0);
    rise_in(0, 16, 400 * KB);
    rise(17, last_gain);
    return is_slowing();
}

TEST(a_gain_that_stops_for_the_last_three_buckets_is_a_cache) {
    assert_true(stops_with(49 * KB));
    assert_false(stops_with(50 * KB));
}

TEST(a_cache_fills_without_a_pause) {
    assert_true(stops_with(0));
    rise(8, -400 * KB);
    assert_false(is_slowing());
}

static bool grows_until(size_t freed_at) {
    flat(0);
    ramp(0, POINTS, 10 * KB);
    empty_from(freed_at);
    return grows();
}

TEST(freeing_in_the_last_fifth_is_the_shutdown) {
    assert_true(grows_until(160));
    assert_false(grows_until(159));
}

static bool grows_after_tooth(size_t falls_in, int64_t each_rise) {
    flat(MB);
    rise(falls_in - 1, 3 * MB);
    rise(falls_in, -3 * MB);
    for (size_t bucket = 13; bucket < BUCKETS; bucket += 3)
        rise(bucket, each_rise);
    return grows();
}

TEST(a_rise_of_up_to_twice_the_fall_before_it_is_the_next_tooth) {
    assert_false(grows_after_tooth(12, 2000 * KB));
    assert_true(grows_after_tooth(12, 2010 * KB));
}

TEST(a_fall_in_the_first_half_makes_no_sawtooth) {
    assert_true(grows_after_tooth(9, 2 * MB));
    assert_false(grows_after_tooth(10, 2 * MB));
}

static bool troughs_grow(int64_t second_quarter, int64_t third_quarter) {
    flat(MB);
    rise(7, second_quarter);
    rise(12, third_quarter);
    rise(17, 800 * KB - second_quarter - third_quarter);
    length = POINTS + 1;
    add(POINTS - 2, POINTS - 1, 10 * MB);
    add(POINTS, POINTS + 1, 10 * MB);
    return grows_by(EVIDENCE_TROUGHS);
}

TEST(troughs_must_gain_an_eighth_in_every_quarter) {
    assert_true(troughs_grow(100 * KB, 100 * KB));
    assert_false(troughs_grow(99 * KB, 100 * KB));
    assert_false(troughs_grow(100 * KB, 99 * KB));
}

static bool grows_late(int64_t base, size_t first, size_t end) {
    flat(base);
    length = end;
    ramp(first, end, 10 * KB);
    return grows_by(EVIDENCE_LATE);
}

TEST(a_late_rise_must_cover_a_tenth_of_the_run_and_twelve_points) {
    assert_true(grows_late(0, 180, 200));
    assert_false(grows_late(0, 181, 200));
    assert_true(grows_late(0, 88, 100));
    assert_false(grows_late(0, 89, 100));
}

TEST(a_late_rise_must_add_a_quarter) {
    assert_true(grows_late(1520 * KB, 160, 200));
    assert_false(grows_late(1530 * KB, 160, 200));
}

static bool grows_late_despite_pause(size_t points_paused) {
    flat(0);
    ramp(160, 185, 10 * KB);
    ramp(185 + points_paused, POINTS, 10 * KB);
    return grows_by(EVIDENCE_LATE);
}

TEST(a_late_rise_may_pause_for_a_fortieth_of_the_run) {
    assert_true(grows_late_despite_pause(5));
    assert_false(grows_late_despite_pause(6));
}

static bool grows_late_ending_at_rate(int64_t bytes) {
    flat(0);
    ramp(160, 188, 10 * KB);
    ramp(188, POINTS, bytes);
    return grows_by(EVIDENCE_LATE);
}

TEST(a_late_rise_must_have_an_eighth_in_its_own_last_quarter) {
    assert_true(grows_late_ending_at_rate(4000));
    assert_false(grows_late_ending_at_rate(3900));
}

TEST(a_late_rise_may_be_followed_by_two_points_of_shutdown) {
    assert_true(grows_late(0, 160, POINTS));
    empty_from(POINTS - 2);
    assert_true(grows_by(EVIDENCE_LATE));
    empty_from(POINTS - 3);
    assert_false(grows_by(EVIDENCE_LATE));
}

static bool full_cache_grows_from(size_t first) {
    flat(MB);
    rise_in(6, 7, -KB);
    ramp(first, POINTS, 10 * KB);
    keep_block_count();
    return grows_by(EVIDENCE_LATE);
}

TEST(only_a_rise_within_the_second_half_is_late) {
    assert_true(full_cache_grows_from(100));
    assert_false(full_cache_grows_from(99));
}

static enum verdict two_teeth(int64_t base, int64_t second_height) {
    flat(base);
    add(20, 50, MB - base);
    add(100, 130, second_height - base);
    return judge().verdict;
}

TEST(a_curve_cycles_if_it_twice_halves_from_over_a_quarter_of_its_most) {
    assert_int_equal(two_teeth(0, 260 * KB), VERDICT_CYCLES);
    assert_int_equal(two_teeth(0, 250 * KB), VERDICT_STARTUP);
    assert_int_equal(two_teeth(500 * KB, MB), VERDICT_CYCLES);
    assert_int_equal(two_teeth(510 * KB, MB), VERDICT_STARTUP);
}

static enum verdict plateau(int64_t base, size_t first, size_t end) {
    flat(base);
    add(first, end, MB - base);
    return judge().verdict;
}

TEST(a_spike_is_above_half_its_height_for_under_a_tenth_of_the_run) {
    assert_int_equal(plateau(0, 100, 119), VERDICT_SPIKE);
    assert_int_equal(plateau(0, 100, 120), VERDICT_ONE_STEP);
    assert_int_equal(plateau(500 * KB, 100, 105), VERDICT_SPIKE);
    assert_int_equal(plateau(510 * KB, 100, 105), VERDICT_LEVELLED);
}

TEST(start_up_is_the_first_tenth_after_the_imports) {
    assert_int_equal(plateau(0, 20, POINTS), VERDICT_STARTUP);
    assert_int_equal(plateau(0, 21, POINTS), VERDICT_ONE_STEP);
    plateau(0, 110, POINTS);
    assert_int_equal(judge_from(100).verdict, VERDICT_STARTUP);
    plateau(0, 111, POINTS);
    assert_int_equal(judge_from(100).verdict, VERDICT_ONE_STEP);
}

TEST(nine_tenths_of_the_most_count_as_all_of_it) {
    assert_int_equal(plateau(900 * KB, 100, POINTS), VERDICT_STARTUP);
    assert_int_equal(plateau(890 * KB, 100, POINTS), VERDICT_LEVELLED);
    assert_int_equal(plateau(100 * KB, 100, POINTS), VERDICT_ONE_STEP);
    assert_int_equal(plateau(110 * KB, 100, POINTS), VERDICT_LEVELLED);
}

TEST(a_level_that_is_reached_in_the_last_quarter_is_not_said_to_hold) {
    plateau(500 * KB, 150, POINTS);
    assert_int_equal(judge().evidence, EVIDENCE_PLAIN);
    assert_int_equal(judge().since_ns, 1500 * NS_PER_MS);
    plateau(500 * KB, 151, POINTS);
    assert_int_equal(judge().evidence, EVIDENCE_SLIGHT);
}

TEST(a_steady_rise_that_is_too_small_for_a_leak_is_creeping) {
    flat(0);
    ramp(0, POINTS, 50);
    assert_int_equal(judge().verdict, VERDICT_CREEPING);
    assert_int_equal(judge().growth_bytes, 0);
    add(0, POINTS, 20 * KB);
    assert_int_equal(judge().verdict, VERDICT_CREEPING);
}

TEST(a_small_rise_that_stops_or_slows_has_levelled) {
    flat(0);
    ramp(0, POINTS * 6 / 10, 50);
    assert_int_equal(judge().verdict, VERDICT_LEVELLED);
    flat(0);
    for (size_t first = 0, bytes = 270; first < POINTS; first += POINTS / 4, bytes = bytes * 2 / 3)
        ramp(first, first + POINTS / 4, (int64_t)bytes);
    assert_int_equal(judge().verdict, VERDICT_LEVELLED);
}

TEST(start_up_ends_with_nine_tenths_of_the_imports_or_half_way) {
    flat(0);
    ramp(0, 50, KB);
    assert_int_equal(verdict_start(points, POINTS), 45);
    ramp(50, POINTS, KB);
    assert_int_equal(verdict_start(points, POINTS), 100);
    assert_int_equal(verdict_start(NULL, POINTS), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_leak_has_its_growth_and_rate_from_the_second_half),
        cmocka_unit_test(growth_must_reach_64_kib),
        cmocka_unit_test(growth_in_bursts_must_be_a_twentieth_of_what_is_held),
        cmocka_unit_test(the_floor_must_rise_three_times_over_five_buckets),
        cmocka_unit_test(nine_rises_in_the_last_ten_buckets_need_only_half_a_percent),
        cmocka_unit_test(a_steady_rise_in_blocks_counts_as_one_in_bytes),
        cmocka_unit_test(a_rise_under_a_fiftieth_of_the_gain_does_not_count),
        cmocka_unit_test(the_last_quarter_must_have_an_eighth_of_the_gain),
        cmocka_unit_test(three_doublings_need_no_rise_in_the_last_quarter),
        cmocka_unit_test(bytes_that_fall_twice_while_blocks_do_not_rise_are_a_full_cache),
        cmocka_unit_test(a_gain_that_shrinks_in_two_quarters_running_is_a_cache),
        cmocka_unit_test(a_gain_that_stops_for_the_last_three_buckets_is_a_cache),
        cmocka_unit_test(a_cache_fills_without_a_pause),
        cmocka_unit_test(freeing_in_the_last_fifth_is_the_shutdown),
        cmocka_unit_test(a_rise_of_up_to_twice_the_fall_before_it_is_the_next_tooth),
        cmocka_unit_test(a_fall_in_the_first_half_makes_no_sawtooth),
        cmocka_unit_test(troughs_must_gain_an_eighth_in_every_quarter),
        cmocka_unit_test(a_late_rise_must_cover_a_tenth_of_the_run_and_twelve_points),
        cmocka_unit_test(a_late_rise_must_add_a_quarter),
        cmocka_unit_test(a_late_rise_may_pause_for_a_fortieth_of_the_run),
        cmocka_unit_test(a_late_rise_must_have_an_eighth_in_its_own_last_quarter),
        cmocka_unit_test(a_late_rise_may_be_followed_by_two_points_of_shutdown),
        cmocka_unit_test(only_a_rise_within_the_second_half_is_late),
        cmocka_unit_test(a_curve_cycles_if_it_twice_halves_from_over_a_quarter_of_its_most),
        cmocka_unit_test(a_spike_is_above_half_its_height_for_under_a_tenth_of_the_run),
        cmocka_unit_test(start_up_is_the_first_tenth_after_the_imports),
        cmocka_unit_test(nine_tenths_of_the_most_count_as_all_of_it),
        cmocka_unit_test(a_level_that_is_reached_in_the_last_quarter_is_not_said_to_hold),
        cmocka_unit_test(a_steady_rise_that_is_too_small_for_a_leak_is_creeping),
        cmocka_unit_test(a_small_rise_that_stops_or_slows_has_levelled),
        cmocka_unit_test(start_up_ends_with_nine_tenths_of_the_imports_or_half_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
