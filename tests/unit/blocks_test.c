#include "aggregate/pass/blocks.h"
#include "tests/support/unit.h"

static void put(struct blocks *blocks, uint64_t address, struct block block) {
    blocks_reserve(blocks, 1);
    blocks_expect(blocks, address, block.size);
    uint64_t *content = blocks_claim(blocks, blocks_home(blocks, address), address);
    assert_int_equal(*content, 0);
    blocks_put(blocks, content, block);
}

static void assert_takes(struct blocks *blocks, uint64_t address, struct block expected) {
    uint64_t *content = blocks_find(blocks, blocks_home(blocks, address), address);
    assert_int_not_equal(*content, 0);
    struct block found = blocks_take(blocks, content);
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
        put(&blocks, (uint64_t)i * 48 + 8, (struct block){i, i, 0});
    for (uint32_t i = 1; i <= MANY; i++)
        if (i % KEPT_EVERY)
            assert_takes(&blocks, (uint64_t)i * 48 + 8, (struct block){i, i, 0});
    for (uint64_t address = 1; blocks.capacity > MANY / 10; address += 2) {
        assert_true(address < UINT64_C(10) * MANY);
        put(&blocks, address, (struct block){0});
        assert_takes(&blocks, address, (struct block){0});
    }
    for (uint32_t i = KEPT_EVERY; i <= MANY; i += KEPT_EVERY)
        assert_takes(&blocks, (uint64_t)i * 48 + 8, (struct block){i, i, 0});
    blocks_free(&blocks);
}

static void check_and_count(void *count, uint64_t address, struct block block) {
    assert_int_equal(block.site, address / 8 % 1000);
    ++*(size_t *)count;
}

static size_t fill_and_drain(uint64_t step, size_t count) {
    const uint64_t first = UINT64_C(0x7f0000000000);
    struct blocks blocks;
    blocks_init(&blocks);
    for (uint64_t address = first; address < first + count * step; address += step)
        put(&blocks, address, (struct block){8, address / 8 % 1000, 0});
    assert_takes(&blocks, first + step, (struct block){8, (first + step) / 8 % 1000, 0});
    size_t drained = 0, stretches = blocks.dense.with_cells.count;
    blocks_drain(&blocks, check_and_count, &drained);
    assert_int_equal(drained, count - 1);
    blocks_free(&blocks);
    return stretches;
}

TEST(close_blocks_get_cells_and_scattered_ones_few) {
    enum { MANY = 1 << 18 };
    assert_int_equal(fill_and_drain(32, MANY), MANY * 32 >> DENSE_STRETCH_BITS);
    assert_true(fill_and_drain(24, MANY) > 0); /* every other one has no cell */
    assert_true(fill_and_drain(1 << 20, MANY) * DENSE_CELLS * sizeof(uint64_t) < MANY * 80);
    assert_int_equal(fill_and_drain((uint64_t)DENSE_PLACES << DENSE_STRETCH_BITS, 100), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_comes_back_whole_on_either_side_of_what_a_slot_holds),
        cmocka_unit_test(close_blocks_get_cells_and_scattered_ones_few),
        cmocka_unit_test(the_table_grows_and_shrinks_with_the_live_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
