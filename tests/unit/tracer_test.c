/* The recorder's captures, cut short and with bytes changed, under the sanitizers. */
#include "aggregate/ingest.h"
#include "reader/format.h"
#include "tests/support/unit.h"
#include "tracer/format.h"

enum { UNREADABLE = ENDINGS };

static const char *const fixtures[] = {"tracer/v1-heap.bin", "tracer/v1-mappings.bin",
                                       "tracer/v1-cpu.bin", "tracer/census.bin"};

/* An ending, or UNREADABLE. No binary is found, so no time goes to names. */
static int ending_of(const char *bytes, size_t size) {
    struct ingest_options options = {
        .most_snapshots = 2, .temporary_threshold = 1, .symbols.sysroot = "tests/fixtures"};
    struct ingest_progress progress = {0};
    struct store store;
    struct error err;
    const char *path = file_of(bytes, size);
    int ending = UNREADABLE;
    assert_true(store_create(&store, NULL, &err));
    if (!ingest_capture(path, &options, &progress, &store, &err))
        assert_true(g_str_has_prefix(err.message, path));
    for (int i = 0; i < ENDINGS; i++)
        ending = g_str_equal(facts_text(&store.facts, FACT_ENDING), ending_names[i]) ? i : ending;
    store_close(&store);
    return ending;
}

/* Cuts at each byte of the header and of the last records, and at every 7th between them. */
static void check_cuts(const GString *bytes) {
    enum { EDGE = 48 };
    size_t readable = 0;
    for (size_t size = 0; size < bytes->len;
         size += size < EDGE || size + EDGE > bytes->len ? 1 : 7) {
        int ending = ending_of(bytes->str, size);
        assert_int_not_equal(ending, ENDING_COMPLETE);
        assert_true(ending != UNREADABLE || readable == 0);
        readable += ending != UNREADABLE;
    }
    assert_true(readable > EDGE);
    assert_int_equal(ending_of(bytes->str, bytes->len), ENDING_COMPLETE);
}

TEST(a_cut_capture_is_never_complete) {
    g_autoptr(GString) packed = fixture("tracer/v1-mappings.bin", FIXTURE_AS_IT_IS);
    g_autoptr(GString) bare = fixture("tracer/v1-heap.bin", FIXTURE_DECOMPRESSED);
    check_cuts(packed);
    check_cuts(bare);
}

TEST(changed_records_are_noticed_or_harmless) {
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (size_t i = 0; i < G_N_ELEMENTS(fixtures); i++) {
        g_autoptr(GString) bytes = fixture(fixtures[i], FIXTURE_DECOMPRESSED);
        int noticed = 0;
        for (int round = 0; round < 40; round++) {
            char *byte = &bytes->str[g_rand_int_range(random, 0, (int)bytes->len)], old = *byte;
            *byte = (char)g_rand_int(random);
            noticed += ending_of(bytes->str, bytes->len) != ENDING_COMPLETE;
            *byte = old;
        }
        assert_true(noticed > 0);
    }
}

TEST(address_steps_go_both_ways_round) {
    const uint64_t addresses[] = {0, 1, 0x7fff12345678, UINT64_C(1) << 63, UINT64_MAX};
    for (size_t from = 0; from < G_N_ELEMENTS(addresses); from++)
        for (size_t to = 0; to < G_N_ELEMENTS(addresses); to++)
            assert_int_equal(
                trace_after_step(addresses[from], trace_step(addresses[from], addresses[to])),
                addresses[to]);
    assert_int_equal(trace_step(32, 16), 31);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_capture_is_never_complete),
        cmocka_unit_test(changed_records_are_noticed_or_harmless),
        cmocka_unit_test(address_steps_go_both_ways_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
