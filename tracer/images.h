/* The binaries that are loaded. Each is written to the capture when a stack first passes through
 * it, so dlopen() needs no replacement, which would change whose search path it uses. */
#pragma once

#include "tracer/system.h"

/* A place in the code as the capture has it. Without an image, the offset is the address. */
struct place {
    uint32_t image;
    uintptr_t offset;
};

extern struct address_range { uintptr_t start, size; } images_own_code;

static ALWAYS_INLINE bool range_has(struct address_range range, uintptr_t address) {
    return address - range.start < range.size;
}

void images_start(void);

/* In the child of a fork, whose capture has no images yet. */
void images_restart(void);

/* Takes no lock, from glibc 2.35 on. Fills only the first four members. */
bool images_find(uintptr_t address, struct dl_phdr_info *image);

/* Needs the ring's lock. */
struct place images_place(uintptr_t address);
