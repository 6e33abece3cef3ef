#include "base/digits.h"
#include "base/parallel.h"
#include "base/quantity.h"
#include "base/relay.h"
#include "base/table.h"
#include "base/text.h"
#include "tests/support/unit.h"

#include <inttypes.h>

static int64_t size_of(const char *text) {
    struct error err;
    int64_t bytes;
    return quantity_parse_size(text, &bytes, &err) ? bytes : -1;
}

TEST(sizes_are_read_in_any_case_and_with_spaces) {
    assert_int_equal(size_of("1MB"), 1000000);
    assert_int_equal(size_of(" 1.5 mib "), 1572864);
    assert_int_equal(size_of("200K"), 200000);
    assert_int_equal(size_of("4096"), 4096);
    assert_int_equal(size_of("9007199254740993"), 9007199254740993);
}

TEST(ambiguous_or_impossible_sizes_are_refused) {
    const char *const refused[] = {"", "MB", "1,5MB", "-1", "1 parsec", "1e3", "99999999999TB"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_int_equal(size_of(refused[i]), -1);
}

TEST(quantities_round_into_the_next_unit) {
    assert_string_equal(quantity_size(999).text, "999 B");
    assert_string_equal(quantity_size(999950).text, "1.0 MB");
    assert_string_equal(quantity_size(INT64_MIN).text, "-9.2 EB");
    assert_string_equal(quantity_time(999600000).text, "1.0 s");
    assert_string_equal(quantity_time(3725 * NS_PER_SECOND).text, "1h 02m");
    assert_string_equal(quantity_count(-123456).text, "-123,456");
    assert_string_equal(quantity_share(999, 1000).text, "99.9%");
}

TEST(controls_and_invalid_bytes_are_escaped) {
    assert_owned_string(text_printable("a\x1b[0m\xff\xc2\x9b\xc3\xb6\n"),
                        "a\\x1b[0m\\xff\\x9b\xc3\xb6\\x0a");
}

TEST(fitting_counts_columns_not_bytes) {
    assert_owned_string(text_fit("計算計算", 7, TEXT_KEEP_START), "計算..");
    assert_owned_string(text_fit("src/app/main.py", 9, TEXT_KEEP_END), "..main.py");
    assert_owned_string(text_fit("e\xcc\x81", 1, TEXT_KEEP_START), "e\xcc\x81");
}

TEST(digits_equal_printf) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 100000; i++) {
        uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
        int64_t value = i == 0 ? INT64_MIN : (int64_t)bits >> (i % 64);
        char ours[DIGITS_ROOM + 1], theirs[DIGITS_ROOM];
        *digits_write(ours, value) = '\0';
        g_snprintf(theirs, sizeof theirs, "%" PRId64, value);
        assert_string_equal(ours, theirs);
    }
}

enum { RELAY_SLOTS = 8, RELAYED = 1003 };

struct relayed {
    struct relay relay;
    size_t slots[RELAY_SLOTS], in_order;
};

static void *count_in_order(void *data) {
    struct relayed *relayed = data;
    for (size_t slot; relay_receive(&relayed->relay, &slot);)
        relayed->in_order += relayed->slots[slot] == relayed->in_order;
    return NULL;
}

TEST(a_relay_delivers_every_slot_in_order_also_below_its_waking_count) {
    struct relayed relayed = {0};
    relay_init(&relayed.relay, RELAY_SLOTS, 4);
    pthread_t thread = parallel_start(count_in_order, &relayed);
    for (size_t i = 0, slot = 0; i < RELAYED; i++) {
        relayed.slots[slot] = i;
        slot = relay_send(&relayed.relay);
        if (i % 100 < 2) {
            relay_drain(&relayed.relay);
            assert_int_equal(relayed.in_order, i + 1);
        }
    }
    relay_finish(&relayed.relay);
    pthread_join(thread, NULL);
    relay_free(&relayed.relay);
    assert_int_equal(relayed.in_order, RELAYED);
}

TEST(a_table_finds_rows_that_were_pushed_or_interned) {
    TABLE(uint64_t) table = {0};
    for (uint64_t key = 0; key < 1000; key++)
        array_push(&table, key * 7);
    for (uint64_t key = 0; key < 5000; key++)
        assert_int_equal(table_intern(&table, &(uint64_t){key * 7}), key);
    assert_int_equal(table_find(&table, &(uint64_t){3}), TABLE_ABSENT);
    table_clear(&table);
    assert_int_equal(table_find(&table, &(uint64_t){7}), TABLE_ABSENT);
    table_free(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_in_any_case_and_with_spaces),
        cmocka_unit_test(ambiguous_or_impossible_sizes_are_refused),
        cmocka_unit_test(quantities_round_into_the_next_unit),
        cmocka_unit_test(controls_and_invalid_bytes_are_escaped),
        cmocka_unit_test(fitting_counts_columns_not_bytes),
        cmocka_unit_test(digits_equal_printf),
        cmocka_unit_test(a_relay_delivers_every_slot_in_order_also_below_its_waking_count),
        cmocka_unit_test(a_table_finds_rows_that_were_pushed_or_interned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
