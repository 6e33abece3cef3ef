#include "reader/symbols/module.h"

#include <fcntl.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

static int open_if_checksum(const char *path, GElf_Word wanted) {
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    bool matches = file && crc32_z(0, (const Bytef *)g_mapped_file_get_contents(file),
                                   g_mapped_file_get_length(file)) == wanted;
    return matches ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static int follow_debuglink(const struct module *module, const char *binary, const char *link,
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
    }
    return -1;
}

/* libdw's standard search ends by asking debuginfod whenever the environment names a server, so it
 * runs only if the user asked for that. */
static int find_debug_file(Dwfl_Module *handle, void **user_data, const char *name, Dwarf_Addr base,
                           const char *binary, const char *link, GElf_Word checksum, char **found) {
    const struct module *module = *user_data;
    int fd =
        dwfl_build_id_find_debuginfo(handle, user_data, name, base, binary, link, checksum, found);
    if (fd < 0 && binary && link && checksum)
        fd = follow_debuglink(module, binary, link, checksum, found);
    if (fd < 0 && module->options->debuginfod)
        fd = dwfl_standard_find_debuginfo(handle, user_data, name, base, binary, link, checksum,
                                          found);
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

void module_open(struct module *module, const char *path, const struct symbol_options *options) {
    *module = (struct module){.options = options, .search_path = build_search_path(options)};
    module->callbacks = (Dwfl_Callbacks){.find_debuginfo = find_debug_file,
                                         .section_address = dwfl_offline_section_address,
                                         .debuginfo_path = &module->search_path};
    module->session = dwfl_begin(&module->callbacks);
    if (!module->session)
        memory_exhausted();
    module->handle = dwfl_report_elf(module->session, path, path, -1, 0, true);
    dwfl_report_end(module->session, NULL, NULL);
    void **user_data;
    if (module->handle &&
        dwfl_module_info(module->handle, &user_data, NULL, NULL, NULL, NULL, NULL, NULL))
        *user_data = module;
}

void module_close(struct module *module) {
    dwfl_end(module->session);
    g_free(module->search_path);
    *module = (struct module){0};
}
