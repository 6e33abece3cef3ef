#include "tracer/rules.h"

enum { WORD = sizeof(uintptr_t) };

_Alignas(64) _Atomic uint64_t rules[1 << RULE_SET_BITS][RULE_WAYS];

static void add(uintptr_t address, enum rule_kind kind, uint64_t size, uint64_t slot) {
    static unsigned victim;
    uint64_t key = address >> RULE_SET_BITS;
    if (key >> (64 - RULE_BITS) || size >> RULE_SIZE_BITS || slot >> RULE_SLOT_BITS)
        return;
    _Atomic uint64_t *set = rules_set(address);
    size_t way = 0;
    while (way < RULE_WAYS && set[way] && set[way] >> RULE_BITS != key)
        way++;
    set[way < RULE_WAYS ? way : victim++ % RULE_WAYS] = key << RULE_BITS |
                                                        slot << (RULE_KIND_BITS + RULE_SIZE_BITS) |
                                                        size << RULE_KIND_BITS | kind;
}

void rules_learn(struct registers callee, struct registers caller, struct saved_at saved) {
    uintptr_t bottom = callee.stack_pointer, top = caller.stack_pointer;
    if (top <= bottom || (top - bottom) % WORD || saved.address != top - WORD)
        return; /* a signal's frame, or a switch of stacks */
    bool saves = saved.frame_pointer >= bottom && saved.frame_pointer < top;
    size_t slot = saves ? (top - saved.frame_pointer) / WORD : 0;
    if (saves && saved.frame_pointer == callee.frame_pointer) {
        if (slot == 2) /* otherwise it realigns its stack, and its top is at no fixed distance */
            add(callee.address, RULE_FRAME_POINTER, slot, slot);
    } else if (saves || caller.frame_pointer == callee.frame_pointer) {
        add(callee.address, RULE_FIXED_SIZE, (top - bottom) / WORD, slot);
    }
}

void rules_learn_kind(uintptr_t address, enum rule_kind kind) {
    add(address, kind, 0, 0);
}

void rules_clear(void) {
    for (size_t set = 0; set < 1 << RULE_SET_BITS; set++)
        for (size_t way = 0; way < RULE_WAYS && rules[set][way]; way++)
            atomic_store_explicit(&rules[set][way], 0, memory_order_relaxed);
}
