#include "reader/symbols/module.h"

#include "base/text.h"
#include "reader/symbols/inflate.h"
#include "reader/symbols/locate.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

static int open_if_checksum(const char *path, GElf_Word wanted) {
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    bool matches = file && crc32_z(0, (const Bytef *)g_mapped_file_get_contents(file),
                                   g_mapped_file_get_length(file)) == wanted;
    return matches ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

/* A debug file may have its binary's name, so the search can meet the binary itself. */
static bool is_another_file(const char *path, const char *binary) {
    struct stat found, own;
    return stat(path, &found) == 0 && S_ISREG(found.st_mode) && stat(binary, &own) == 0 &&
           (found.st_dev != own.st_dev || found.st_ino != own.st_ino);
}

static int follow_debuglink(struct module *module, const char *binary, const char *link,
                            GElf_Word checksum, char **found) {
    g_autofree char *folder = g_path_get_dirname(binary);
    g_autofree char *root =
        module->options->sysroot ? realpath(module->options->sysroot, NULL) : NULL;
    const char *recorded_folder =
        root && g_str_has_prefix(folder, root) ? folder + strlen(root) : folder;
    g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(places, g_build_filename(folder, link, NULL));
    g_ptr_array_add(places, g_build_filename(folder, ".debug", link, NULL));
    g_auto(GStrv) dirs = g_strsplit(module->search_path, ":", -1);
    for (char **dir = dirs; *dir; dir++) {
        g_ptr_array_add(places, g_build_filename(*dir, link, NULL));
        g_ptr_array_add(places, g_build_filename(*dir, recorded_folder, link, NULL));
    }
    for (size_t i = 0; i < places->len; i++) {
        int fd = open_if_checksum(places->pdata[i], checksum);
        if (fd >= 0) {
            *found = strdup(places->pdata[i]);
            return fd;
        }
        if (!module->rejected_path && is_another_file(places->pdata[i], binary))
            module->rejected_path = g_strdup(places->pdata[i]);
    }
    return -1;
}

GPtrArray *module_dwz_places(const struct module *module, const char *file, const char *link) {
    const struct symbol_options *options = module->options;
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(places, locate_from(file, link));
    if (options->sysroot && g_path_is_absolute(link))
        g_ptr_array_add(places, g_build_filename(options->sysroot, link, NULL));
    for (size_t i = 0; i < options->debug_dirs.count; i++)
        g_ptr_array_add(places,
                        g_build_filename(options->debug_dirs.items[i], text_basename(link), NULL));
    return places;
}

/* The build id that the module's dwz file must have, or NULL. */
static GBytes *dwz_build_id(Dwfl_Module *handle) {
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(handle, &bias);
    const char *link;
    const void *id;
    ssize_t size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id) : 0;
    return size > 0 ? g_bytes_new(id, (size_t)size) : NULL;
}

static int open_if_build_id(const char *path, GBytes *wanted, char **found) {
    Elf *elf = locate_open_elf(path);
    bool matches = elf && locate_has_build_id(elf, wanted);
    elf_end(elf);
    *found = matches ? realpath(path, NULL) : NULL;
    return matches ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

/* libdw's own search for this keeps the file open, so that no other could take its place. */
static int follow_build_id(const struct module *module, GBytes *wanted, char **found) {
    size_t size = 0;
    const uint8_t *id = wanted ? g_bytes_get_data(wanted, &size) : NULL;
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(name, i ? "%02x" : "%02x/", id[i]);
    g_auto(GStrv) dirs = g_strsplit(module->search_path, ":", -1);
    int fd = -1;
    for (char **dir = dirs; size && fd < 0 && *dir; dir++) {
        g_autofree char *path = g_strconcat(*dir, "/.build-id/", name->str, ".debug", NULL);
        fd = open_if_build_id(path, wanted, found);
    }
    return fd;
}

static GBytes *own_build_id(Dwfl_Module *handle) {
    const unsigned char *id;
    GElf_Addr place;
    int size = dwfl_module_build_id(handle, &id, &place);
    return size > 0 ? g_bytes_new(id, (size_t)size) : NULL;
}

static int follow_dwz_link(const struct module *module, const char *file, const char *link,
                           GBytes *wanted, char **found) {
    g_autoptr(GPtrArray) places = module_dwz_places(module, file, link);
    int fd = -1;
    for (size_t i = 0; wanted && fd < 0 && i < places->len; i++)
        fd = open_if_build_id(places->pdata[i], wanted, found);
    return fd;
}

/* Finds a debug or dwz file by build id, then by its link. libdw's standard search runs only if the
 * user asked for debuginfod, since it contacts any server that the environment names. */
static int find_debug_file(Dwfl_Module *handle, void **user_data, const char *name, Dwarf_Addr base,
                           const char *binary, const char *link, GElf_Word checksum, char **found) {
    struct module *module = *user_data;
    /* libdw asks again once it has DWARF that links to a dwz file. */
    Dwarf_Addr dwarf_bias;
    dwfl_module_info(handle, NULL, NULL, NULL, &dwarf_bias, NULL, NULL, NULL);
    bool wants_dwz = dwarf_bias != (Dwarf_Addr)-1;
    g_autoptr(GBytes) id = wants_dwz ? dwz_build_id(handle) : own_build_id(handle);
    int fd = follow_build_id(module, id, found);
    if (fd < 0 && binary && link)
        fd = wants_dwz ? follow_dwz_link(module, binary, link, id, found)
                       : follow_debuglink(module, binary, link, checksum, found);
    if (fd >= 0)
        fd = inflate_debug_file(fd);
    else if (module->options->debuginfod)
        fd = dwfl_standard_find_debuginfo(handle, user_data, name, base, binary, link, checksum,
                                          found);
    if (fd >= 0 && !wants_dwz && !module->debug_path)
        module->debug_path = g_strdup(*found);
    return fd;
}

static char *build_search_path(const struct symbol_options *options) {
    GString *path = g_string_new(NULL);
    for (size_t i = 0; i < options->debug_dirs.count; i++) {
        g_autofree char *absolute = g_canonicalize_filename(options->debug_dirs.items[i], NULL);
        g_string_append_printf(path, "%s:", absolute);
    }
    if (options->sysroot) {
        g_autofree char *absolute = g_canonicalize_filename(options->sysroot, NULL);
        g_string_append_printf(path, "%s" SYSTEM_DEBUG_DIR ":", absolute);
    }
    return g_string_free(g_string_append(path, SYSTEM_DEBUG_DIR), FALSE);
}

void module_open(struct module *module, const char *path, const struct symbol_options *options,
                 struct debug_faults *faults) {
    *module = (struct module){.options = options,
                              .path = g_strdup(path),
                              .faults = faults,
                              .search_path = build_search_path(options)};
    module->callbacks = (Dwfl_Callbacks){.find_debuginfo = find_debug_file,
                                         .section_address = dwfl_offline_section_address,
                                         .debuginfo_path = &module->search_path};
    module->session = dwfl_begin(&module->callbacks);
    if (!module->session)
        memory_exhausted();
    module->handle = dwfl_report_elf(module->session, path, path, -1, 0, true);
    dwfl_report_end(module->session, NULL, NULL);
    void **user_data;
    if (!dwfl_module_info(module->handle, &user_data, NULL, NULL, NULL, NULL, NULL, NULL))
        return;
    *user_data = module;
    module->dwarf = dwfl_module_getdwarf(module->handle, &module->bias);
}

void module_close(struct module *module) {
    dwfl_end(module->session);
    g_free(module->path);
    g_free(module->search_path);
    g_free(module->debug_path);
    g_free(module->rejected_path);
    *module = (struct module){0};
}
