/* What the dynamic loader says about the binaries in this process. From glibc 2.35 on, none of it
 * takes a lock. */
#pragma once

#include "tracer/system.h"

#include <stdint.h>

struct address_range {
    uintptr_t start, size;
};

static ALWAYS_INLINE bool range_has(struct address_range range, uintptr_t address) {
    return address - range.start < range.size;
}

/* Fills only the first four members. The binary must be one that cannot be unloaded meanwhile, such
 * as one with a frame on the caller's stack. */
bool loader_find(uintptr_t address, struct dl_phdr_info *image);

/* The .eh_frame_hdr of such a binary, or NULL. */
const uint8_t *loader_unwind_index(uintptr_t address);

/* A block that the loader frees when it unloads the binary at this address, or NULL. Another thread
 * may be unloading it. */
const void *loader_token(uintptr_t address);

struct address_range loader_range(const struct dl_phdr_info *image);

/* That of the binary at an address; empty if there is none. */
struct address_range loader_range_at(uintptr_t address);

/* The first segment of that type; with an address other than 0, the first that holds it. */
const ElfW(Phdr) *
    loader_segment(const struct dl_phdr_info *image, uint32_t type, uintptr_t address);
