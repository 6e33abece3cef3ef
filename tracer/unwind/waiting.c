#include "tracer/unwind/waiting.h"

#include "tracer/peek.h"
#include "tracer/unwind/cursor.h"
#include "tracer/unwind/loader.h"

#include <string.h>

enum { WORD = sizeof(uintptr_t), MOST_SEARCHED_BYTES = 1 << 18 };

static bool find_row(uintptr_t address, struct cfi_row *row) {
    const uint8_t *index = loader_unwind_index(address);
    return index && cfi_find(index, address, row);
}

#ifdef __x86_64__
/* What `sub $N, %rsp` takes for local variables, before the function's first call. */
static uintptr_t count_local_bytes(uintptr_t function) {
    enum { PROLOGUE_BYTES = 48, CALL = 0xe8 };
    uint8_t code[PROLOGUE_BYTES + 2 * sizeof(uint32_t)];
    peek(code, (const void *)function, sizeof code);
    for (const uint8_t *at = code; at < code + PROLOGUE_BYTES && *at != CALL; at++) {
        uint32_t size;
        memcpy(&size, at + 3, sizeof size);
        if (memcmp(at, "\x48\x83\xec", 3) == 0)
            return (uint8_t)size;
        if (memcmp(at, "\x48\x81\xec", 3) == 0)
            return size;
    }
    return 0;
}

/* A direct call has five bytes, and an indirect one from two to seven. */
static bool follows_call(uintptr_t address) {
    enum { CALL = 0xe8, GROUP = 0xff, GROUP_CALL = 2 };
    uint8_t code[7];
    peek(code, (const void *)(address - sizeof code), sizeof code);
    bool is_call = code[sizeof code - 5] == CALL;
    for (size_t i = 0; i + 1 < sizeof code; i++)
        is_call |= code[i] == GROUP && (code[i + 1] >> 3 & 7) == GROUP_CALL;
    return is_call;
}

/* Where a direct call leads, through a linker's stub too; 0 for any other call. */
static uintptr_t callee_of(uintptr_t return_address) {
    enum { CALL = 0xe8, JUMP_BYTES = 6 };
    if (PEEK(uint8_t, (const void *)(return_address - 5), 0) != CALL)
        return 0;
    uintptr_t callee = return_address + PEEK(int32_t, (const void *)(return_address - 4), 0);
    uintptr_t at = callee + (PEEK(uint32_t, (const void *)callee, 0) == 0xfa1e0ff3 ? 4 : 0);
    at += PEEK(uint8_t, (const void *)at, 0) == 0xf2; /* past endbr64 and bnd */
    if (PEEK(uint16_t, (const void *)at, 0) != 0x25ff)
        return callee;
    return PEEK(uintptr_t, (const void *)(at + PEEK(int32_t, (const void *)at, 2)), JUMP_BYTES);
}
#else
static uintptr_t callee_of(uintptr_t return_address) {
    (void)return_address;
    return 0;
}

/* The return address is saved below the local variables. */
static uintptr_t count_local_bytes(uintptr_t function) {
    (void)function;
    return 0;
}

static bool follows_call(uintptr_t address) {
    uint32_t code = PEEK(uint32_t, (const void *)(address - sizeof code), 0);
    return (code & 0xfc000000) == 0x94000000 || (code & 0xfffffc1f) == 0xd63f0000; /* bl, blr */
}
#endif

/* The frame pointer is still in its register, which the kernel does not show. It points just below
 * the return address, which is the first one above the function's saved registers and variables:
 * among those there may be stale ones. Further up than expected, as after alloca(), one from a call
 * of another function is taken to be stale too. */
static bool find_frame_pointer(struct cursor *cursor, const struct cfi_row *row) {
    int32_t saved = row->registers[MACHINE_FRAME_POINTER].value, lowest = saved;
    for (size_t i = 0; i < MACHINE_REGISTERS; i++)
        if (row->registers[i].kind == CFI_AT_OFFSET && row->registers[i].value < lowest)
            lowest = row->registers[i].value;
    uintptr_t least = cursor->registers[MACHINE_STACK_POINTER] + (uintptr_t)(saved - lowest) +
                      count_local_bytes(row->function);
    for (uintptr_t at = least, address; at - least < MOST_SEARCHED_BYTES; at += WORD) {
        struct cfi_row callers;
        if (!peek(&address, (const void *)(at + WORD), WORD))
            return false;
        address = machine_code_address(address);
        if (at % (2 * (uintptr_t)WORD) || !find_row(address - 1, &callers) ||
            !follows_call(address))
            continue;
        uintptr_t callee = callee_of(address);
        if (at == least || !callee || callee == row->function) {
            cursor->registers[MACHINE_FRAME_POINTER] = at;
            cursor->known |= UINT64_C(1) << MACHINE_FRAME_POINTER;
            return true;
        }
    }
    return false;
}

static bool step(struct cursor *cursor) {
    struct cfi_row row;
    if (!find_row(cursor->address - !cursor->interrupted, &row))
        return cursor_guess(cursor);
    if (cursor_step(cursor, &row))
        return true;
    return !(cursor->known >> MACHINE_FRAME_POINTER & 1) && find_frame_pointer(cursor, &row) &&
           cursor_step(cursor, &row);
}

void unwind_waiting(struct native_stack *stack, uintptr_t stack_pointer, uintptr_t address) {
    struct cursor cursor = {.address = address,
                            .interrupted = true,
                            .is_foreign = true,
                            .known = UINT64_C(1) << MACHINE_STACK_POINTER,
                            .registers = {[MACHINE_STACK_POINTER] = stack_pointer}};
    size_t count = 0;
    do {
        stack->found[count++] =
            (struct native_frame){.address = cursor.address + cursor.interrupted,
                                  .stack_pointer = cursor.registers[MACHINE_STACK_POINTER]};
    } while (count < UNWIND_MOST_FRAMES && step(&cursor) && cursor.address);
    for (size_t i = 0; i < count; i++)
        stack->frames[i] = stack->found[count - 1 - i];
    stack->count = count;
    stack->unchanged = stack->checkable = 0;
}
