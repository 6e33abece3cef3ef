#include "render/page/numbers.h"

enum { VARINT_ROOM = 10 };

static ALWAYS_INLINE void put(number_bytes *numbers, int64_t value) {
    array_reserve(numbers, numbers->count + VARINT_ROOM);
    uint8_t *at = numbers->items + numbers->count;
    uint64_t rest = value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1;
    for (; rest >= 0x80; rest >>= 7)
        *at++ = (uint8_t)(rest | 0x80);
    *at++ = (uint8_t)rest;
    numbers->count = (size_t)(at - numbers->items);
}

void numbers_put(number_bytes *numbers, int64_t value) {
    put(numbers, value);
}

json_t *numbers_since(const number_bytes *numbers, size_t start) {
    return json_pack("[II]", (json_int_t)start, (json_int_t)numbers->count);
}

void numbers_append(number_bytes *numbers, number_bytes *more) {
    size_t start = numbers->count;
    array_resize(numbers, start + more->count);
    if (more->count)
        memcpy(numbers->items + start, more->items, more->count);
    array_free(more);
}

void run_init(struct run *run, size_t rows) {
    run->words = rows / 64 + 1;
    run->amounts = memory_new(struct amount, rows);
    run->touched = memory_new(uint64_t, run->words);
}

void run_free(struct run *run) {
    g_clear_pointer(&run->amounts, g_free);
    g_clear_pointer(&run->touched, g_free);
}

void run_flush(struct run *run, size_t first, size_t last, number_bytes *numbers) {
    put(numbers, (int64_t)first);
    put(numbers, (int64_t)last);
    int64_t previous = -1;
    for (size_t word = 0; word < run->words; word++) {
        for (uint64_t bits = run->touched[word]; bits; bits &= bits - 1) {
            int64_t row = (int64_t)word * 64 + __builtin_ctzll(bits);
            struct amount amount = run->amounts[row];
            if (amount_is_zero(amount))
                continue;
            put(numbers, row - previous);
            put(numbers, amount.value);
            put(numbers, amount.count);
            run->amounts[row] = (struct amount){0};
            previous = row;
        }
        run->touched[word] = 0;
    }
    put(numbers, 0);
}
