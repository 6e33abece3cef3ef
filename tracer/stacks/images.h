/* The binaries that are loaded. Each is written to the capture when a stack first passes through
 * it, so dlopen() needs no replacement, which would change whose search path it uses. */
#pragma once

#include "tracer/unwind/loader.h"

/* A place in the code as the capture has it. Without an image, the offset is the address. */
struct place {
    uint32_t image;
    uintptr_t offset;
};

extern struct address_range images_own_code, images_loader_code;

/* Under the ring's lock. */
extern struct images_unloaded {
    unsigned count;
    struct pages by_id; /* of bool */
} images_unloaded;

static ALWAYS_INLINE bool images_is_unloaded(uint32_t id) {
    return id < images_unloaded.by_id.size_bytes && ((const bool *)images_unloaded.by_id.start)[id];
}

/* Is told of each binary once: of the program at once, and of others when a stack first has them.
 */
typedef void image_observer(const struct dl_phdr_info *image);

void images_start(image_observer *on_new);

/* For a recorder that attaches again: binaries may have come and gone unseen. */
void images_forget_all(void);

/* In the child of a fork, whose capture has no images yet. */
void images_restart(void);

/* The rest need the ring's lock, and suit ring_with_lock(). */
struct place images_place(uintptr_t address);

/* Forgets the binary with that loader_token(); with NULL, each that the loader no longer has. */
void images_forget_unloaded(const void *token);

/* Notes the path of a binary, given as a dl_phdr_info, while that can still be found. */
void images_remember(const void *loaded);

/* Binaries that are loaded from now on are inside this folder. */
void images_extend_root(const void *folder);
