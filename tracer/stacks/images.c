#include "tracer/stacks/images.h"

#include "tracer/transport/ring.h"
#include "tracer/unwind/rules.h"

#include <sys/auxv.h>

typedef ElfW(Phdr) segment_header;

struct image {
    struct address_range range;
    uintptr_t bias;
    const void *token;
    uint32_t id; /* 0 until it is written to this process's capture */
    uint32_t path_size;
    char *path; /* pages of its own, if the loader's name for it would not find it */
};

struct address_range images_own_code, images_loader_code;
struct images_unloaded images_unloaded;

/* Those that are still loaded; all under the ring's lock. */
static struct pages known;
static size_t known_count;
static uint32_t last_id;
static image_observer *observer;
static char root[CHANNEL_TEXT_BYTES]; /* the folder of a chroot(), as the recorder sees it */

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

/* Gives the path's length, or 0 if the loader's name will do. Needs twice CHANNEL_TEXT_BYTES. */
static size_t find_path(const struct dl_phdr_info *image, char *path) {
    static const char deleted[] = " (deleted)";
    const char *name = image->dlpi_name;
    if (loader_range(image).start == getauxval(AT_SYSINFO_EHDR))
        return (size_t)(stpcpy(path, TRACE_VDSO) - path);
    if (*name == '/' && !*root)
        return 0;
    char *end = stpcpy(path, root);
    ssize_t length = *name == '/' ? -1 : read_mapped_path(image, end, CHANNEL_TEXT_BYTES);
    if (length < 0 && !*name)
        length = readlink("/proc/self/exe", end, CHANNEL_TEXT_BYTES);
    if (length < 0) {
        if (*root && *name != '/')
            *end++ = '/';
        end = mempcpy(end, name, strnlen(name, CHANNEL_TEXT_BYTES - 1));
    } else {
        end += length;
    }
    size_t size = (size_t)(end - path), suffix = strlen(deleted);
    if (size > suffix && !memcmp(end - suffix, deleted, suffix))
        size -= suffix;
    return size < CHANNEL_TEXT_BYTES ? size : CHANNEL_TEXT_BYTES;
}

static struct image *find_known(uintptr_t address) {
    struct image *all = known.start;
    for (size_t i = 0; i < known_count; i++)
        if (range_has(all[i].range, address))
            return &all[i];
    return NULL;
}

static struct image *add_known(const struct dl_phdr_info *loaded) {
    static char path[2 * CHANNEL_TEXT_BYTES];
    if (!pages_reserve(&known, (known_count + 1) * sizeof(struct image)))
        return NULL;
    struct image image = {loader_range(loaded), loaded->dlpi_addr,
                          .path_size = (uint32_t)find_path(loaded, path)};
    image.token = loader_token(image.range.start);
    image.path = image.path_size ? pages_new(image.path_size) : NULL;
    if (image.path)
        memcpy(image.path, path, image.path_size);
    struct image *slot = (struct image *)known.start + known_count;
    *slot = image;
    known_count++;
    observer(loaded);
    return slot;
}

void images_start(image_observer *on_new) {
    observer = on_new;
    images_own_code = loader_range_at((uintptr_t)images_start);
    images_loader_code = loader_range_at(_r_debug.r_brk);
    struct dl_phdr_info program;
    if (loader_find(getauxval(AT_ENTRY), &program))
        add_known(&program); /* while /proc is still there to name it */
}

void images_forget_all(void) {
    for (struct image *all = known.start; known_count; known_count--)
        pages_free(all[known_count - 1].path, all[known_count - 1].path_size);
    rules_forget(0, UINTPTR_MAX);
}

void images_restart(void) {
    for (size_t i = 0; i < known_count; i++)
        ((struct image *)known.start)[i].id = 0;
    last_id = 0;
    pages_free(images_unloaded.by_id.start, images_unloaded.by_id.size_bytes);
    images_unloaded.by_id = (struct pages){0};
}

static void write_image(struct image *image, const struct dl_phdr_info *loaded) {
    struct trace_text path = {image->path, image->path_size};
    if (!image->path)
        path =
            (struct trace_text){loaded->dlpi_name, strnlen(loaded->dlpi_name, CHANNEL_TEXT_BYTES)};
    ring_write(&(struct trace_record){TRACE_IMAGE, .numbers = {image->bias},
                                      .texts = {path, build_id_of(loaded)}});
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const segment_header *segment = &loaded->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD)
            ring_write(&(struct trace_record){TRACE_SEGMENT,
                                              .numbers = {segment->p_vaddr, segment->p_memsz}});
    }
    image->id = ++last_id;
}

struct place images_place(uintptr_t address) {
    struct image *image = find_known(address);
    struct dl_phdr_info loaded;
    if ((!image || !image->id) && loader_find(address, &loaded)) {
        image = image ? image : add_known(&loaded);
        if (image)
            write_image(image, &loaded);
    }
    return image && image->id ? (struct place){image->id, address - image->bias}
                              : (struct place){0, address};
}

static void forget(struct image *image) {
    rules_forget(image->range.start, image->range.size);
    if (!pages_reserve(&images_unloaded.by_id, (size_t)image->id + 1))
        ring_abandon(CHANNEL_NO_MEMORY);
    else if (image->id)
        ((bool *)images_unloaded.by_id.start)[image->id] = true;
    images_unloaded.count++;
    struct image gone = *image;
    *image = ((struct image *)known.start)[known_count - 1];
    known_count--;
    pages_free(gone.path, gone.path_size);
}

void images_forget_unloaded(const void *token) {
    for (size_t i = known_count; i-- > 0;) {
        struct image *image = (struct image *)known.start + i;
        if (token ? image->token == token : image->token != loader_token(image->range.start))
            forget(image);
    }
}

void images_remember(const void *loaded) {
    if (!find_known(loader_range(loaded).start))
        add_known(loaded);
}

void images_extend_root(const void *folder) {
    size_t size = strlen(root);
    if (strcmp(folder, "/") != 0 && size + strlen(folder) < sizeof root)
        stpcpy(root + size, folder);
}
