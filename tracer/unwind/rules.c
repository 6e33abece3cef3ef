#include "tracer/unwind/rules.h"

enum { WORD = sizeof(uintptr_t) };

/* Matches no address. A set's ways fill in order, so one that is 0 ends it. */
#define FORGOTTEN (UINT64_MAX << RULE_BITS)

_Alignas(64) _Atomic uint64_t rules[1 << RULE_SET_BITS][RULE_WAYS];

static void add(uintptr_t address, enum rule_kind kind, uint64_t size, uint64_t slot) {
    static THREAD_LOCAL unsigned victim;
    uint64_t key = address >> RULE_SET_BITS;
    if (key >> (64 - RULE_BITS) || size >> RULE_SIZE_BITS || slot >> RULE_SLOT_BITS)
        return;
    _Atomic uint64_t *set = rules_set(address);
    size_t way = 0;
    while (way < RULE_WAYS && set[way] && set[way] != FORGOTTEN && set[way] >> RULE_BITS != key)
        way++;
    set[way < RULE_WAYS ? way : victim++ % RULE_WAYS] = key << RULE_BITS |
                                                        slot << (RULE_KIND_BITS + RULE_SIZE_BITS) |
                                                        size << RULE_KIND_BITS | kind;
}

void rules_learn(uintptr_t address, const struct cfi_row *row) {
    struct cfi_location cfa = row->cfa, returns = row->registers[row->return_register];
    struct cfi_location saved = row->registers[MACHINE_FRAME_POINTER];
    if (returns.kind == CFI_UNDEFINED)
        add(address, RULE_OUTERMOST, 0, 0);
    if (row->is_signal_frame || returns.kind != CFI_AT_OFFSET || returns.value != -WORD ||
        cfa.kind != CFI_IN_REGISTER || cfa.value < WORD || cfa.value % WORD ||
        row->registers[MACHINE_STACK_POINTER].kind != CFI_SAME)
        return;
    bool saves = saved.kind == CFI_AT_OFFSET && saved.value < 0 && saved.value >= -cfa.value &&
                 saved.value % WORD == 0;
    if (!saves && saved.kind != CFI_SAME)
        return;
    uint64_t size = (uint64_t)cfa.value / WORD, slot = saves ? (uint64_t)-saved.value / WORD : 0;
    if (cfa.base == MACHINE_STACK_POINTER)
        add(address, RULE_FIXED_SIZE, size, slot);
    else if (cfa.base == MACHINE_FRAME_POINTER)
        add(address, RULE_FRAME_POINTER, size, slot);
}

void rules_forget(uintptr_t start, uintptr_t size) {
    uint64_t first = start >> RULE_SET_BITS, last = (start + size) >> RULE_SET_BITS;
    for (size_t set = 0; set < 1 << RULE_SET_BITS; set++) {
        for (size_t way = 0; way < RULE_WAYS && rules[set][way]; way++) {
            uint64_t key = rules[set][way] >> RULE_BITS;
            if (key >= first && key <= last)
                rules[set][way] = FORGOTTEN;
        }
    }
}
