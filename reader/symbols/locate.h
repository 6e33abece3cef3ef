/* Finds the file of an image that a capture names, and judges whether it is still the same. */
#pragma once

#include "reader/native.h"
#include "reader/symbols/options.h"

#include <libelf.h>

enum image_state {
    IMAGE_GOOD,
    IMAGE_NEWER,   /* it fits, but was modified after the capture, so its names may be wrong */
    IMAGE_CHANGED, /* it does not fit, so its names would be wrong */
    IMAGE_MISSING,
};

/* The regular file that stands for a recorded path, or NULL. A relative path is tried below
 * `capture_folder` first. */
MUST_CHECK char *locate_image(const struct symbol_options *options, const char *capture_folder,
                              const char *recorded);

/* The path that a link in `file` means: a relative one starts at the file's real folder. */
MUST_CHECK char *locate_from(const char *file, const char *link);

/* For elf_end(); it holds no descriptor. NULL if `path` is NULL or no readable, regular file. */
MUST_CHECK Elf *locate_open_elf(const char *path);

bool locate_has_build_id(Elf *elf, GBytes *recorded);

/* What to add to an offset in that mapping of the file to get its address in the file's symbols. */
uint64_t locate_code_shift(const char *path, struct native_segment mapping);

/* 0 if `path` is NULL or is not there. */
int64_t locate_modified_ns(const char *path);

/* `path` may be NULL. `ended_ns` is when the capture ended, or 0 if that is unknown. */
enum image_state locate_judge(const char *path, const struct native *native,
                              const struct native_image *image, int64_t ended_ns);
