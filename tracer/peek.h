/* Reads memory that may not be there: the interpreter's frames at any instruction, or the stack of
 * a thread that may wake. It is safe in a signal handler, and needs the ring's lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Forgets the copies that were kept of earlier reads. */
void peek_begin(void);

/* False, with `to` zeroed, if any of it cannot be read. */
bool peek(void *to, const void *from, size_t size);

/* A field of up to a word, or 0. */
static inline uintptr_t peek_field(const void *object, size_t offset, size_t size) {
    uintptr_t value = 0;
    peek(&value, (const void *)((uintptr_t)object + offset), size);
    return value;
}

#define PEEK(type, object, offset) ((type)peek_field(object, offset, sizeof(type)))
