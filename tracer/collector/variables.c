#include "tracer/collector/variables.h"

#include "base/text.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

struct variable {
    uint64_t start, size; /* thread-local ones have the top bit set */
    uint32_t name;
};

#define THREAD_LOCAL_BIT (UINT64_C(1) << 63)

typedef ARRAY(struct variable) variable_array;

static void free_array(void *array) {
    array_free((variable_array *)array);
    g_free(array);
}

void variables_init(struct variables *variables, struct names *names) {
    *variables = (struct variables){
        names, g_hash_table_new_full(names_hash, g_str_equal, g_free, free_array)};
    elf_version(EV_CURRENT);
}

void variables_free(struct variables *variables) {
    g_hash_table_destroy(variables->by_path);
}

static void read_table(struct names *names, Elf *elf, Elf_Scn *section, size_t strings,
                       variable_array *found) {
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        const char *name = (type == STT_OBJECT || type == STT_TLS) && symbol.st_size &&
                                   symbol.st_shndx != SHN_UNDEF
                               ? elf_strptr(elf, strings, symbol.st_name)
                               : NULL;
        if (name)
            array_push(found,
                       (struct variable){symbol.st_value | (type == STT_TLS ? THREAD_LOCAL_BIT : 0),
                                         symbol.st_size, names_intern(names, name)});
    }
}

/* Gives the path of the file that the binary's debug information would be in, or NULL. */
static char *read_file(struct names *names, const char *path, variable_array *found) {
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
            read_table(names, elf, section, header.sh_link, found);
    const void *id;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;
    GString *debug = size > 0 ? g_string_new("/usr/lib/debug/.build-id/") : NULL;
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(debug, "%02x%s", ((const uint8_t *)id)[i],
                               i == 0          ? "/"
                               : i + 1 == size ? ".debug"
                                               : "");
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return debug ? g_string_free(debug, FALSE) : NULL;
}

static int compare_starts(const void *a, const void *b, void *unused) {
    (void)unused;
    return ORDER(((const struct variable *)a)->start, ((const struct variable *)b)->start);
}

static const variable_array *variables_in(struct variables *variables, const char *path) {
    variable_array *found = g_hash_table_lookup(variables->by_path, path);
    if (found)
        return found;
    found = memory_new(variable_array, 1);
    g_autofree char *debug = read_file(variables->names, path, found);
    if (debug)
        g_free(read_file(variables->names, debug, found));
    array_sort(found, compare_starts, NULL);
    g_hash_table_insert(variables->by_path, g_strdup(path), found);
    return found;
}

uint32_t variables_name(struct variables *variables, const char *path, uint64_t offset,
                        bool is_thread_local) {
    const variable_array *all = variables_in(variables, path);
    offset |= is_thread_local ? THREAD_LOCAL_BIT : 0;
    size_t low = 0, high = all->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all->items[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low && offset - all->items[low - 1].start < all->items[low - 1].size
               ? all->items[low - 1].name
               : names_printf(variables->names, "(a variable of %s)", text_basename(path));
}
