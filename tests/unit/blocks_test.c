#include "aggregate/pass/blocks.h"
#include "tests/support/unit.h"

static void put(struct blocks *blocks, uint64_t address, struct block block) {
    blocks_reserve(blocks, 1);
    struct slot *slot = blocks_home(blocks, address);
    blocks_claim(blocks, slot, address);
    assert_int_equal(slot->content, 0);
    blocks_put(blocks, slot, block);
}

static void assert_takes(struct blocks *blocks, uint64_t address, struct block expected) {
    struct slot *slot = blocks_search(blocks, blocks_home(blocks, address), address);
    assert_int_not_equal(slot->content, 0);
    struct block found = blocks_take(blocks, slot);
    assert_memory_equal(&found, &expected, sizeof found);
}

TEST(a_block_comes_back_whole_on_either_side_of_what_a_slot_holds) {
    const int64_t sizes[] = {0, (1 << SLOT_SIZE_BITS) - 1, 1 << SLOT_SIZE_BITS, INT64_C(1) << 48};
    const uint32_t sites[] = {0, (1 << SLOT_SITE_BITS) - 1, 1 << SLOT_SITE_BITS, INT32_MAX};
    const uint32_t births[] = {0, (1 << SLOT_BORN_BITS) - 1, 1 << SLOT_BORN_BITS, INT32_MAX};
    struct blocks blocks;
    blocks_init(&blocks);
    for (int step = 0; step < 4; step++) {
        for (uint64_t i = 0; i < 64; i++) {
            struct block block = {sizes[i % 4], sites[i / 4 % 4], births[i / 16]};
            (step % 2 ? assert_takes : put)(&blocks, UINT64_MAX - i, block);
        }
    }
    assert_int_equal(blocks.large.count, 64 - 8); /* the second round reused their places */
    blocks_free(&blocks);
}

TEST(the_table_grows_and_shrinks_with_the_live_blocks) {
    enum { MANY = 200000, KEPT_EVERY = 1000 };
    struct blocks blocks;
    blocks_init(&blocks);
    for (uint32_t i = 1; i <= MANY; i++)
        put(&blocks, (uint64_t)i * 48, (struct block){i, i, 0});
    for (uint32_t i = 1; i <= MANY; i++)
        if (i % KEPT_EVERY)
            assert_takes(&blocks, (uint64_t)i * 48, (struct block){i, i, 0});
    for (uint64_t address = 1; blocks.capacity > MANY / 10; address += 2) {
        assert_true(address < UINT64_C(10) * MANY);
        put(&blocks, address, (struct block){0});
        assert_takes(&blocks, address, (struct block){0});
    }
    for (uint32_t i = KEPT_EVERY; i <= MANY; i += KEPT_EVERY)
        assert_takes(&blocks, (uint64_t)i * 48, (struct block){i, i, 0});
    blocks_free(&blocks);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_comes_back_whole_on_either_side_of_what_a_slot_holds),
        cmocka_unit_test(the_table_grows_and_shrinks_with_the_live_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
