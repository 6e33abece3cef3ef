#include "reader/symbols/diagnose.h"

#include "reader/symbols/locate.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

enum { COMPRESSION_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older headers lack */

struct survey {
    bool has_entries, has_supplement;
    bool compressed, zstd; /* of the sections that names and lines come from */
};

static bool is_needed(const char *section) {
    static const char *const prefixes[] = {".debug_info", ".debug_abbrev",   ".debug_line",
                                           ".debug_str",  ".debug_rnglists", ".debug_ranges",
                                           ".debug_addr"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(section, prefixes[i]))
            return true;
    return false;
}

static struct survey survey_sections(Elf *elf) {
    struct survey survey = {0};
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return survey;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Chdr compression;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || header.sh_type == SHT_NOBITS)
            continue;
        survey.has_entries |= g_str_equal(name, ".debug_info") || g_str_equal(name, ".zdebug_info");
        survey.has_supplement |= g_str_equal(name, ".debug_sup");
        if (is_needed(name) && header.sh_flags & SHF_COMPRESSED) {
            survey.compressed = true;
            survey.zstd |=
                gelf_getchdr(section, &compression) && compression.ch_type == COMPRESSION_ZSTD;
        }
    }
    return survey;
}

static struct survey survey_file(const char *path) {
    Elf *elf = locate_open_elf(path);
    struct survey survey = survey_sections(elf);
    elf_end(elf);
    return survey;
}

static struct debug_fault *add(struct module *module, enum debug_fault_kind kind,
                               const char *file) {
    return debug_faults_add(module->faults, kind, module->path, file);
}

static const struct debug_fault *diagnose_unread(struct module *module) {
    const char *file = module->debug_path ? module->debug_path : module->path;
    struct survey survey = survey_file(file);
    if (survey.has_entries)
        return add(module, survey.zstd ? DEBUG_ZSTD : DEBUG_DAMAGED, file);
    return module->rejected_path ? add(module, DEBUG_OTHER_BUILD, module->rejected_path) : NULL;
}

/* Checks that the dwz file is there and of this build. libdw takes any file at the recorded path,
 * and another build's strings would be wrong names. */
static const struct debug_fault *diagnose_dwz(struct module *module, const char *file) {
    const char *link;
    const void *id;
    ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(module->dwarf, &link, &id);
    if (id_size <= 0)
        return NULL;
    g_autoptr(GBytes) wanted = g_bytes_new(id, (size_t)id_size);
    g_autoptr(GPtrArray) places = module_dwz_places(module, file, link);
    Dwarf *shared = dwarf_getalt(module->dwarf);
    if (shared && locate_has_build_id(dwarf_getelf(shared), wanted)) {
        if (!survey_sections(dwarf_getelf(shared)).compressed)
            return NULL;
    } else if (shared) {
        module->dwarf = NULL;
        return add(module, DEBUG_OTHER_BUILD, places->pdata[0]);
    }
    for (size_t i = 0; i < places->len; i++)
        if (g_file_test(places->pdata[i], G_FILE_TEST_IS_REGULAR))
            return add(module, survey_file(places->pdata[i]).zstd ? DEBUG_ZSTD : DEBUG_DAMAGED,
                       places->pdata[i]);
    struct debug_fault *fault = add(module, DEBUG_NO_DWZ, places->pdata[0]);
    for (size_t i = 1; i < places->len; i++)
        debug_fault_await(fault, places->pdata[i]);
    return fault;
}

const struct debug_fault *diagnose_module(struct module *module) {
    if (!module->dwarf)
        return diagnose_unread(module);
    const char *file = module->debug_path ? module->debug_path : module->path;
    /* libdw has decompressed every section that it could, and passed over the rest. */
    struct survey survey = survey_sections(dwarf_getelf(module->dwarf));
    if (survey.compressed)
        return add(module, survey.zstd ? DEBUG_ZSTD : DEBUG_DAMAGED, file);
    if (survey.has_supplement && !dwarf_getalt(module->dwarf))
        return add(module, DEBUG_UNREAD_SUPPLEMENT, file);
    return diagnose_dwz(module, file);
}

static const char *text_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

const struct debug_fault *diagnose_skeleton(struct module *module, Dwarf_Die *skeleton) {
    const char *name = text_of(skeleton, DW_AT_dwo_name);
    name = name ? name : text_of(skeleton, DW_AT_GNU_dwo_name);
    if (!name)
        return module->fault;
    const char *file = module->debug_path ? module->debug_path : module->path;
    const char *unit_folder = text_of(skeleton, DW_AT_comp_dir);
    g_autofree char *beside = locate_from(file, name);
    g_autofree char *in_unit_folder = unit_folder && !g_path_is_absolute(name)
                                          ? g_build_filename(unit_folder, name, NULL)
                                          : g_strdup(name);
    g_autofree char *built = locate_from(file, in_unit_folder);
    g_autofree char *package = g_strconcat(module->path, ".dwp", NULL);
    const char *found = g_file_test(beside, G_FILE_TEST_IS_REGULAR) ? beside : built;
    struct debug_fault *fault;
    if (g_file_test(found, G_FILE_TEST_IS_REGULAR))
        fault = add(module, survey_file(found).zstd ? DEBUG_ZSTD : DEBUG_OTHER_BUILD, found);
    else if (g_file_test(package, G_FILE_TEST_IS_REGULAR))
        fault = add(module, DEBUG_UNREAD_DWP, package);
    else
        fault = add(module, DEBUG_NO_DWO, built);
    debug_fault_await(fault, beside);
    debug_fault_await(fault, built);
    debug_fault_await(fault, package);
    return fault;
}
