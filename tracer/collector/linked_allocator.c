#include "tracer/collector/linked_allocator.h"

#include "tracer/collector/proc.h"

#include <gelf.h>
#include <glib.h>
#include <unistd.h>

/* An allocator is known by a function that it defines, or in a stripped program by one of its
 * messages. A message's first character stands apart, or tracekit would find them all in itself. */
static const struct signature {
    const char *function; /* the end of the name, since builds choose their prefixes */
    const char *message_rest;
    char message_first;
    bool is_in_cpython; /* from 3.13 on, where it serves only objects, which are recorded */
} signatures[] = {
    {"rallocx", "jemalloc>: ", '<', false},
    {"tc_malloc", "rc/page_heap_allocator.h", 's', false},
    {"TCMallocInternalMalloc", "cmalloc/arena.cc", 't', false},
    {"mi_malloc_aligned", "imalloc: warning: ", 'm', true},
    /* A linker may have dropped the functions above, and kept these. */
    {.function = "mallocx"},
    {.function = "rjem_malloc"},
    {.function = "je_malloc"},
    {.function = "mi_malloc", .is_in_cpython = true},
    {.function = "sn_rust_alloc"},
    {.function = "rpmalloc"},
};

struct evidence {
    bool is_found[G_N_ELEMENTS(signatures)];
    bool is_cpython;
};

static bool has_stem(const char *name, const char *stem) {
    size_t size = strlen(name), stem_size = strlen(stem);
    return g_str_has_suffix(name, stem) && (size == stem_size || name[size - stem_size - 1] == '_');
}

static void read_symbols(Elf *elf, Elf_Data *data, size_t names, struct evidence *evidence) {
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC
                               ? elf_strptr(elf, names, symbol.st_name)
                               : NULL;
        if (!name)
            continue;
        evidence->is_cpython |= g_str_equal(name, "Py_GetVersion");
        for (size_t at = 0; strstr(name, "alloc") && at < G_N_ELEMENTS(signatures); at++)
            evidence->is_found[at] |= has_stem(name, signatures[at].function);
    }
}

static bool has_message(const Elf_Data *data, const struct signature *signature) {
    const char *at = data->d_buf, *end = at + data->d_size, *rest = signature->message_rest;
    while (rest && at && ++at < end && (at = memmem(at, (size_t)(end - at), rest, strlen(rest))))
        if (at[-1] == signature->message_first)
            return true;
    return false;
}

static void read_sections(Elf *elf, struct evidence *evidence) {
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        bool has_symbols = header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM;
        bool has_texts = g_strcmp0(elf_strptr(elf, names, header.sh_name), ".rodata") == 0;
        Elf_Data *data = has_symbols || has_texts ? elf_getdata(section, NULL) : NULL;
        if (data && has_symbols)
            read_symbols(elf, data, header.sh_link, evidence);
        for (size_t i = 0; data && has_texts && i < G_N_ELEMENTS(signatures); i++)
            evidence->is_found[i] |= has_message(data, &signatures[i]);
    }
}

/* The file cannot be cut short under the mapping, since a process is running it. */
bool linked_allocator_is_in(pid_t pid) {
    int fd = proc_open(pid, "exe");
    if (fd < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    struct evidence evidence = {0};
    if (elf)
        read_sections(elf, &evidence);
    elf_end(elf);
    close(fd);
    for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (evidence.is_found[i] && !(evidence.is_cpython && signatures[i].is_in_cpython))
            return true;
    return false;
}
