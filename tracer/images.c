#include "tracer/images.h"

#include "tracer/thread.h"
#include "tracer/tree.h"

#include <sys/auxv.h>

typedef ElfW(Phdr) segment_header;

struct written_image {
    struct address_range range;
    uintptr_t bias;
    const char *name; /* the loader's copy; only compared */
    uint32_t id;
};

struct address_range images_own_code;

/* Those that are still loaded; under the ring's lock. */
static struct pages written;
static size_t written_count;
static uint32_t last_id;

static struct address_range range_of(const struct dl_phdr_info *image) {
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

#if __GLIBC_PREREQ(2, 35)
bool images_find(uintptr_t address, struct dl_phdr_info *image) {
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
#else
static int copy_if_holds(struct dl_phdr_info *image, size_t size, void *wanted) {
    (void)size;
    if (!range_has(range_of(image), ((struct dl_phdr_info *)wanted)->dlpi_addr))
        return 0;
    memcpy(wanted, image, offsetof(struct dl_phdr_info, dlpi_adds));
    return 1;
}

bool images_find(uintptr_t address, struct dl_phdr_info *image) {
    image->dlpi_addr = address;
    return next.dl_iterate_phdr(copy_if_holds, image);
}
#endif

void images_start(void) {
    struct dl_phdr_info own;
    if (images_find((uintptr_t)images_start, &own))
        images_own_code = range_of(&own);
}

void images_restart(void) {
    written_count = last_id = 0;
}

static struct trace_text build_id_of(const struct dl_phdr_info *image) {
    for (size_t i = 0; i < image->dlpi_phnum; i++) {
        const segment_header *segment = &image->dlpi_phdr[i];
        const char *notes = (const char *)(image->dlpi_addr + segment->p_vaddr);
        size_t mask = segment->p_align == 8 ? 7 : 3;
        for (size_t at = 0;
             segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            const ElfW(Nhdr) *note = (const void *)(notes + at);
            size_t content = (at + sizeof *note + note->n_namesz + mask) & ~mask;
            at = (content + note->n_descsz + mask) & ~mask;
            if (at <= segment->p_memsz && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
                !memcmp(note + 1, "GNU", 4) && note->n_descsz <= CHANNEL_TEXT_BYTES)
                return (struct trace_text){notes + content, note->n_descsz};
        }
    }
    return (struct trace_text){0};
}

static char *put_hex(char *at, uintptr_t number) {
    for (int shift = (63 - __builtin_clzl(number | 1)) / 4 * 4; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[number >> shift & 15];
    return at;
}

/* The kernel knows a mapping's file, whatever the working folder has become since. */
static ssize_t read_mapped_path(const struct dl_phdr_info *image, char *path, size_t size) {
    uintptr_t mask = (uintptr_t)getpagesize() - 1;
    ssize_t length = -1;
    for (size_t i = 0; i < image->dlpi_phnum && length < 0; i++) {
        const segment_header *segment = &image->dlpi_phdr[i];
        uintptr_t start = image->dlpi_addr + segment->p_vaddr;
        char link[64] = "/proc/self/map_files/";
        char *at = put_hex(link + strlen(link), start & ~mask);
        *at = '-';
        put_hex(at + 1, (start + segment->p_filesz + mask) & ~mask);
        length = segment->p_type == PT_LOAD ? readlink(link, path, size) : -1;
    }
    return length;
}

static struct trace_text path_of(const struct dl_phdr_info *image) {
    static char path[CHANNEL_TEXT_BYTES];
    static const char deleted[] = " (deleted)";
    if (range_of(image).start == getauxval(AT_SYSINFO_EHDR))
        return (struct trace_text){TRACE_VDSO, strlen(TRACE_VDSO)};
    const char *name = image->dlpi_name;
    ssize_t length = *name == '/' ? -1 : read_mapped_path(image, path, sizeof path);
    if (length < 0 && !*name)
        length = readlink("/proc/self/exe", path, sizeof path);
    if (length < 0)
        return (struct trace_text){name, strnlen(name, CHANNEL_TEXT_BYTES)};
    size_t size = (size_t)length, suffix = strlen(deleted);
    bool is_deleted = size > suffix && !memcmp(path + size - suffix, deleted, suffix);
    return (struct trace_text){path, is_deleted ? size - suffix : size};
}

static void write_image(const struct dl_phdr_info *image) {
    ring_write(&(struct trace_record){TRACE_IMAGE, .numbers = {image->dlpi_addr},
                                      .texts = {path_of(image), build_id_of(image)}});
    for (size_t i = 0; i < image->dlpi_phnum; i++) {
        const segment_header *segment = &image->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD)
            ring_write(&(struct trace_record){TRACE_SEGMENT,
                                              .numbers = {segment->p_vaddr, segment->p_memsz}});
    }
}

struct place images_place(uintptr_t address) {
    struct written_image *all = written.start;
    for (size_t i = 0; i < written_count; i++)
        if (range_has(all[i].range, address))
            return (struct place){all[i].id, address - all[i].bias};
    struct dl_phdr_info image;
    if (!images_find(address, &image) ||
        !pages_reserve(&written, (written_count + 1) * sizeof *all))
        return (struct place){0, address};
    write_image(&image);
    all = written.start;
    all[written_count++] =
        (struct written_image){range_of(&image), image.dlpi_addr, image.dlpi_name, ++last_id};
    return (struct place){last_id, address - image.dlpi_addr};
}

static int count_unloads(struct dl_phdr_info *image, size_t size, void *count) {
    (void)size;
    *(unsigned long long *)count = image->dlpi_subs;
    return 1;
}

static void forget_unloaded(void) {
    unwind_forget();
    if (!ring_lock())
        return;
    struct written_image *all = written.start;
    for (size_t i = written_count; i-- > 0;) {
        struct dl_phdr_info image;
        if (images_find(all[i].range.start, &image) && image.dlpi_addr == all[i].bias &&
            image.dlpi_name == all[i].name)
            continue;
        tree_forget(all[i].range);
        all[i] = all[--written_count];
    }
    ring_unlock();
}

/* The next library may be loaded at the same addresses. */
EXPORT int dlclose(void *handle) {
    if (self.busy || !ring_get())
        return NEXT(dlclose)(handle);
    unsigned long long before = 0, after = 0;
    next.dl_iterate_phdr(count_unloads, &before);
    int result = next.dlclose(handle), saved = errno;
    next.dl_iterate_phdr(count_unloads, &after);
    thread_set_busy(true);
    if (after != before)
        forget_unloaded();
    thread_set_busy(false);
    errno = saved;
    return result;
}
