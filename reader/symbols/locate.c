#include "reader/symbols/locate.h"

#include "base/quantity.h"
#include "base/text.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *if_regular(char *path) {
    if (path && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_clear_pointer(&path, g_free);
    return path;
}

/* Resolves a path inside the root, so that a container's absolute links do not lead out of it. */
static char *below_root(const char *root, const char *path) {
    int root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root_fd < 0)
        return NULL;
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how);
    bool unsupported = fd < 0 && (errno == ENOSYS || errno == EPERM);
    close(root_fd);
    if (fd < 0)
        return unsupported ? g_build_filename(root, path, NULL) : NULL;
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    char *resolved = g_file_read_link(link, NULL);
    close(fd);
    return resolved;
}

char *locate_image(const struct symbol_options *options, const char *capture_folder,
                   const char *recorded) {
    char *path = NULL;
    if (!g_path_is_absolute(recorded))
        path = if_regular(g_build_filename(capture_folder, recorded, NULL));
    if (!path)
        path = if_regular(options->sysroot ? below_root(options->sysroot, recorded)
                                           : g_strdup(recorded));
    for (size_t i = 0; !path && i < options->debug_dirs.count; i++)
        path = if_regular(
            g_build_filename(options->debug_dirs.items[i], text_basename(recorded), NULL));
    return path;
}

int64_t locate_modified_ns(const char *path) {
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return 0;
    return quantity_ns(status.st_mtim);
}

char *locate_from(const char *file, const char *link) {
    if (g_path_is_absolute(link))
        return g_strdup(link);
    g_autofree char *real = realpath(file, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : file);
    return g_build_filename(folder, link, NULL);
}

Elf *locate_open_elf(const char *path) {
    bool is_file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    int fd = is_file ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf)
        elf_cntl(elf, ELF_C_FDREAD);
    close(fd);
    return elf;
}

static bool has_segments(Elf *elf, const struct native_segment *recorded, size_t count) {
    size_t headers, matched = 0;
    if (elf_getphdrnum(elf, &headers) != 0)
        return false;
    for (size_t i = 0; i < headers; i++) {
        GElf_Phdr header;
        if (!gelf_getphdr(elf, (int)i, &header))
            return false;
        if (header.p_type != PT_LOAD)
            continue;
        if (matched == count || header.p_vaddr != recorded[matched].address ||
            header.p_memsz != recorded[matched].size)
            return false;
        matched++;
    }
    return matched == count;
}

/* Finds the code that a mapping of the file shows: all of a segment, to whole pages of some size.
 */
static bool find_mapped(Elf *elf, struct native_segment mapping, GElf_Phdr *header) {
    static const uint64_t page_sizes[] = {4 << 10, 16 << 10, 64 << 10};
    for (int i = 0; gelf_getphdr(elf, i, header); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(page_sizes); j++) {
            uint64_t mask = page_sizes[j] - 1, end = header->p_offset + header->p_filesz;
            if (header->p_type == PT_LOAD && header->p_flags & PF_X &&
                (header->p_offset & ~mask) == mapping.address &&
                ((end + mask) & ~mask) == mapping.address + mapping.size)
                return true;
        }
    }
    return false;
}

uint64_t locate_code_shift(const char *path, struct native_segment mapping) {
    Elf *elf = locate_open_elf(path);
    GElf_Phdr header;
    bool found = elf && find_mapped(elf, mapping, &header);
    elf_end(elf);
    return found ? header.p_vaddr - header.p_offset : 0;
}

bool locate_has_build_id(Elf *elf, GBytes *recorded) {
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    return size > 0 && (size_t)size == g_bytes_get_size(recorded) &&
           memcmp(id, g_bytes_get_data(recorded, NULL), (size_t)size) == 0;
}

enum image_state locate_judge(const char *path, const struct native *native,
                              const struct native_image *image, int64_t ended_ns) {
    Elf *elf = locate_open_elf(path);
    if (!elf && (!path || access(path, R_OK) != 0))
        return IMAGE_MISSING;
    GElf_Phdr header;
    bool fits =
        elf && (image->build_id ? locate_has_build_id(elf, image->build_id)
                : native->by_file_offset
                    ? find_mapped(elf, native->segments.items[image->first_segment], &header)
                    : has_segments(elf, native->segments.items + image->first_segment,
                                   image->segment_count));
    elf_end(elf);
    if (!fits)
        return IMAGE_CHANGED;
    return !image->build_id && ended_ns && locate_modified_ns(path) > ended_ns ? IMAGE_NEWER
                                                                               : IMAGE_GOOD;
}
