/* How to get from a frame to its caller's on x86-64, remembered by return address.
 *
 * A rule shares one word with its key, so readers need no lock. Writers have the unwinder's. */
#pragma once

#include "tracer/system.h"

struct registers {
    uintptr_t address, stack_pointer, frame_pointer;
};

/* The stack slots that a caller's registers were restored from; 0 if they were not. */
struct saved_at {
    uintptr_t address, frame_pointer;
};

enum rule_kind { RULE_NONE, RULE_FIXED_SIZE, RULE_FRAME_POINTER, RULE_OUTERMOST };

/* From the low end: the kind, the frame's size in words, how many words below its top the frame
 * pointer is saved (0 if it is not), and the bits of the address that do not choose the set. */
enum { RULE_KIND_BITS = 2, RULE_SIZE_BITS = 18, RULE_SLOT_BITS = 10 };
enum {
    RULE_BITS = RULE_KIND_BITS + RULE_SIZE_BITS + RULE_SLOT_BITS,
    RULE_SET_BITS = 14,
    RULE_WAYS = 8
};

extern _Atomic uint64_t rules[1 << RULE_SET_BITS][RULE_WAYS];

static ALWAYS_INLINE _Atomic uint64_t *rules_set(uintptr_t address) {
    return rules[(address ^ address >> RULE_SET_BITS) % (1 << RULE_SET_BITS)];
}

static ALWAYS_INLINE uint64_t rules_find(uintptr_t address) {
    _Atomic uint64_t *set = rules_set(address);
    for (size_t way = 0; way < RULE_WAYS; way++) {
        uint64_t rule = atomic_load_explicit(&set[way], memory_order_relaxed);
        if (rule >> RULE_BITS == address >> RULE_SET_BITS)
            return rule;
    }
    return RULE_NONE;
}

/* Moves to the caller, whose address is 0 if there is none. False if no rule is known. */
static ALWAYS_INLINE bool rules_apply(struct registers *at) {
    uint64_t rule = rules_find(at->address);
    enum rule_kind kind = rule % (1 << RULE_KIND_BITS);
    size_t size = (rule >> RULE_KIND_BITS) % (1 << RULE_SIZE_BITS);
    size_t slot = (rule >> (RULE_KIND_BITS + RULE_SIZE_BITS)) % (1 << RULE_SLOT_BITS);
    if (kind == RULE_OUTERMOST) {
        at->address = 0;
        return true;
    }
    const uintptr_t *top =
        (const uintptr_t *)(kind == RULE_FIXED_SIZE ? at->stack_pointer : at->frame_pointer) + size;
    if (kind == RULE_NONE || (uintptr_t)top <= at->stack_pointer)
        return false;
    *at = (struct registers){top[-1], (uintptr_t)top, slot ? *(top - slot) : at->frame_pointer};
    return true;
}

/* Learns from one step that libunwind made, unless the frame is of an unusual kind. */
void rules_learn(struct registers callee, struct registers caller, struct saved_at saved);
void rules_learn_outermost(uintptr_t address);
void rules_clear(void);
