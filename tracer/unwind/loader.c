#include "tracer/unwind/loader.h"

#include <string.h>
#include <sys/auxv.h>

typedef ElfW(Phdr) segment_header;

struct address_range loader_range(const struct dl_phdr_info *image) {
    uintptr_t low = UINTPTR_MAX, high = 0;
    for (size_t i = 0; i < image->dlpi_phnum; i++) {
        const segment_header *segment = &image->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD) {
            low = segment->p_vaddr < low ? segment->p_vaddr : low;
            high = segment->p_vaddr + segment->p_memsz; /* they are in rising order */
        }
    }
    return (struct address_range){image->dlpi_addr + low, high > low ? high - low : 0};
}

const segment_header *loader_segment(const struct dl_phdr_info *image, uint32_t type,
                                     uintptr_t address) {
    for (size_t i = 0; i < image->dlpi_phnum; i++) {
        const segment_header *segment = &image->dlpi_phdr[i];
        if (segment->p_type == type &&
            (!address || address - image->dlpi_addr - segment->p_vaddr < segment->p_memsz))
            return segment;
    }
    return NULL;
}

#if __GLIBC_PREREQ(2, 35)
bool loader_find(uintptr_t address, struct dl_phdr_info *image) {
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    const struct link_map *map = found.dlfo_link_map;
    *image = (struct dl_phdr_info){.dlpi_addr = map->l_addr, .dlpi_name = map->l_name};
    if (!*map->l_name) { /* the program, whose segments may be found one by one */
        image->dlpi_phdr = (const segment_header *)getauxval(AT_PHDR);
        image->dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM);
        return true;
    }
    const ElfW(Ehdr) *header =
        map->l_addr == getauxval(AT_BASE) ? (void *)map->l_addr : found.dlfo_map_start;
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    image->dlpi_phdr = (const segment_header *)((const char *)header + header->e_phoff);
    image->dlpi_phnum = header->e_phnum;
    return true;
}

const uint8_t *loader_unwind_index(uintptr_t address) {
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_eh_frame : NULL;
}

const void *loader_token(uintptr_t address) {
    struct dl_find_object found;
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}
#else
static int copy_if_holds(struct dl_phdr_info *image, size_t size, void *wanted) {
    (void)size;
    if (!range_has(loader_range(image), ((struct dl_phdr_info *)wanted)->dlpi_addr))
        return 0;
    memcpy(wanted, image, offsetof(struct dl_phdr_info, dlpi_adds));
    return 1;
}

bool loader_find(uintptr_t address, struct dl_phdr_info *image) {
    image->dlpi_addr = address;
    return dl_iterate_phdr(copy_if_holds, image);
}

const uint8_t *loader_unwind_index(uintptr_t address) {
    struct dl_phdr_info image;
    const segment_header *index =
        loader_find(address, &image) ? loader_segment(&image, PT_GNU_EH_FRAME, 0) : NULL;
    return index ? (const uint8_t *)(image.dlpi_addr + index->p_vaddr) : NULL;
}

const void *loader_token(uintptr_t address) {
    struct dl_phdr_info image;
    return loader_find(address, &image) ? image.dlpi_name : NULL;
}
#endif

struct address_range loader_range_at(uintptr_t address) {
    struct dl_phdr_info image;
    return loader_find(address, &image) ? loader_range(&image) : (struct address_range){0};
}
