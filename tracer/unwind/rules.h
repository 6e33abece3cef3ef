/* How to get from a frame to its caller's on x86-64, remembered by return address.
 *
 * A rule shares one word with its key, so nobody needs a lock: a rule that is lost when two threads
 * write at once is learnt again. */
#pragma once

#include "tracer/system.h"
#include "tracer/unwind/cfi.h"

struct registers {
    uintptr_t address, stack_pointer, frame_pointer;
    uintptr_t saved_at; /* where a rule found the frame pointer; 0 if none did */
};

enum rule_kind { RULE_NONE, RULE_OUTERMOST, RULE_FIXED_SIZE, RULE_FRAME_POINTER };

/* From the low end: the kind, the frame's size in words, how many words below its top the frame
 * pointer is saved (0 if it is not), and the bits of the address that do not choose the set. */
enum { RULE_KIND_BITS = 3, RULE_SIZE_BITS = 19, RULE_SLOT_BITS = 8 };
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

static ALWAYS_INLINE enum rule_kind rules_kind(uint64_t rule) {
    return rule % (1 << RULE_KIND_BITS);
}

/* Moves to the caller, whose address is 0 if there is none. False if the rule is not one to apply,
 * or would read outside the stack, which ends at `limit`. */
static ALWAYS_INLINE bool rules_apply(uint64_t rule, struct registers *at, uintptr_t limit) {
    const size_t word = sizeof(uintptr_t);
    enum rule_kind kind = rules_kind(rule);
    size_t size = (rule >> RULE_KIND_BITS) % (1 << RULE_SIZE_BITS) * word;
    size_t slot = (rule >> (RULE_KIND_BITS + RULE_SIZE_BITS)) % (1 << RULE_SLOT_BITS) * word;
    if (kind == RULE_OUTERMOST) {
        at->address = 0;
        return true;
    }
    uintptr_t base = kind == RULE_FIXED_SIZE ? at->stack_pointer : at->frame_pointer;
    uintptr_t top = base + size;
    if (kind < RULE_FIXED_SIZE || base < at->stack_pointer || top < base || top > limit)
        return false;
    at->address = *(const uintptr_t *)(top - word);
    at->stack_pointer = top;
    if (slot) {
        at->saved_at = top - slot;
        at->frame_pointer = *(const uintptr_t *)at->saved_at;
    }
    return true;
}

/* Keeps the row for a return address as a rule, unless the frame is of an unusual kind. */
void rules_learn(uintptr_t address, const struct cfi_row *row);

/* The code at these addresses has been unloaded. */
void rules_forget(uintptr_t start, uintptr_t size);
