/* Reads a loaded binary's call frame information (.eh_frame): where a function that is at some
 * address has put its caller's registers. It takes no lock, memory or descriptor. */
#pragma once

#include "tracer/unwind/cfi_bytes.h"
#include "tracer/unwind/machine.h"

/* The CFA is the caller's stack pointer. */
enum cfi_kind {
    CFI_SAME,          /* the register is unchanged */
    CFI_UNDEFINED,     /* it is lost */
    CFI_AT_OFFSET,     /* it is saved at the CFA plus `value` */
    CFI_IS_OFFSET,     /* it is the CFA plus `value` */
    CFI_IN_REGISTER,   /* it is the register `base` plus `value` */
    CFI_AT_EXPRESSION, /* it is saved where the expression says */
    CFI_IS_EXPRESSION, /* it is what the expression says */
};

struct cfi_location {
    uint8_t kind, base;
    uint16_t size; /* of an expression, which begins `value` bytes from the row's `origin` */
    int32_t value;
};

struct cfi_row {
    const uint8_t *origin;
    uintptr_t function; /* where it begins */
    struct cfi_location cfa, registers[MACHINE_REGISTERS];
    uint8_t return_register;
    bool is_signal_frame; /* the caller was interrupted, and is not at a call */
};

/* `index` is the binary's .eh_frame_hdr. False if no entry covers the address, or the entry is
 * not understood. */
bool cfi_find(const uint8_t *index, uintptr_t address, struct cfi_row *row);

static inline struct cfi_bytes cfi_expression(const struct cfi_row *row, struct cfi_location of) {
    return (struct cfi_bytes){row->origin + of.value, row->origin + of.value + of.size, false};
}
