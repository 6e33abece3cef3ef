#include "tracer/collector/remote/space.h"

#include "base/memory.h"
#include "tracer/collector/proc.h"
#include "tracer/collector/remote/access.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Kept as a binary's user data. */
enum { ALLOCATOR_UNKNOWN, ALLOCATOR_ABSENT, ALLOCATOR_PRESENT };

/* libdw passes no context; only one space is open at a time. */
static pid_t open_pid;

/* By the process's own root. libdw reads a file that has been deleted from the memory. */
static int find_elf(Dwfl_Module *binary, void **data, const char *name, Dwarf_Addr base,
                    char **path, Elf **elf) {
    g_autofree char *inside = g_strdup_printf("/proc/%d/root%s", open_pid, name);
    return *name == '/' && g_file_test(inside, G_FILE_TEST_IS_REGULAR)
               ? open(inside, O_RDONLY | O_CLOEXEC)
               : dwfl_linux_proc_find_elf(binary, data, name, base, path, elf);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static int find_no_debug_file(Dwfl_Module *binary, void **data, const char *name, Dwarf_Addr base,
                              const char *file, const char *link, GElf_Word sum, char **path) {
    (void)binary, (void)data, (void)name, (void)base, (void)file, (void)link, (void)sum, (void)path;
    return -1;
}

void space_refresh(struct space *space) {
    dwfl_report_begin(space->dwfl);
    dwfl_linux_proc_report(space->dwfl, space->pid);
    dwfl_report_end(space->dwfl, NULL, NULL);
}

bool space_open(struct space *space, pid_t pid, struct error *err) {
    static const Dwfl_Callbacks callbacks = {.find_elf = find_elf,
                                             .find_debuginfo = find_no_debug_file};
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    *space = (struct space){open_pid = pid, open(path, O_RDWR | O_CLOEXEC), NULL};
    if (space->memory_fd < 0)
        return access_explain(pid, err);
    space->dwfl = dwfl_begin(&callbacks);
    if (!space->dwfl)
        memory_exhausted();
    space_refresh(space);
    return dwfl_linux_proc_attach(space->dwfl, pid, true) == 0 || access_explain(pid, err);
}

void space_close(struct space *space) {
    if (space->memory_fd > 0)
        close(space->memory_fd);
    dwfl_end(space->dwfl);
    *space = (struct space){0};
}

bool space_read(const struct space *space, uint64_t address, void *bytes, size_t size) {
    return pread(space->memory_fd, bytes, size, (off_t)address) == (ssize_t)size;
}

bool space_write(const struct space *space, uint64_t address, const void *bytes, size_t size) {
    return pwrite(space->memory_fd, bytes, size, (off_t)address) == (ssize_t)size;
}

struct search {
    const char *prefix;
    Dwfl_Module *found;
};

static int match_name(Dwfl_Module *binary, void **data, const char *path, Dwarf_Addr start,
                      void *argument) {
    (void)data, (void)start;
    struct search *search = argument;
    const char *slash = strrchr(path, '/');
    search->found = slash && g_str_has_prefix(slash + 1, search->prefix) ? binary : NULL;
    return search->found ? DWARF_CB_ABORT : DWARF_CB_OK;
}

Dwfl_Module *space_binary(const struct space *space, const char *prefix) {
    struct search search = {.prefix = prefix};
    dwfl_getmodules(space->dwfl, match_name, &search, 0);
    return search.found;
}

/* The binary at an address that the kernel gave the program as it started. */
static Dwfl_Module *binary_of(const struct space *space, uint64_t type) {
    Elf64_auxv_t entries[128];
    size_t count = proc_read(space->pid, "auxv", (char *)entries, sizeof entries) / sizeof *entries;
    for (size_t i = 0; i < count; i++)
        if (entries[i].a_type == type && entries[i].a_un.a_val)
            return dwfl_addrmodule(space->dwfl, entries[i].a_un.a_val);
    return NULL;
}

Dwfl_Module *space_program(const struct space *space) {
    return binary_of(space, AT_ENTRY);
}

/* One that was run as the program has no base. */
Dwfl_Module *space_loader(const struct space *space) {
    Dwfl_Module *loader = binary_of(space, AT_BASE);
    return loader ? loader : space_binary(space, "ld-linux");
}

/* dlmopen() loads further copies, so it is the one in the loader's first list. */
Dwfl_Module *space_c_library(const struct space *space) {
    enum { FIRST_MAP_AT = 8, MOST_BINARIES = 1 << 16 };
    struct {
        uint64_t bias, name, dynamic, next;
    } map = {0};
    uint64_t debug = space_symbol(space_loader(space), "_r_debug", NULL);
    if (!debug || !space_read(space, debug + FIRST_MAP_AT, &map.next, sizeof map.next))
        return NULL;
    for (int i = 0; i < MOST_BINARIES && map.next && space_read(space, map.next, &map, sizeof map);
         i++) {
        Dwfl_Module *binary = dwfl_addrmodule(space->dwfl, map.dynamic);
        const char *path = dwfl_module_info(binary, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        if (path && (strstr(path, "/libc.so.6") || strstr(path, "/libc-2.")))
            return binary;
    }
    return NULL;
}

uint64_t space_symbol(Dwfl_Module *binary, const char *name, GElf_Sym *found) {
    size_t length = strlen(name);
    for (int i = binary ? dwfl_module_getsymtab(binary) : 0; i-- > 1;) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *text = dwfl_module_getsym_info(binary, i, &symbol, &address, NULL, NULL, NULL);
        if (text && symbol.st_shndx != SHN_UNDEF && strncmp(text, name, length) == 0 &&
            (!text[length] || text[length] == '@')) {
            if (found)
                *found = symbol;
            return address;
        }
    }
    return 0;
}

bool space_has_allocator(Dwfl_Module *binary) {
    void **known = NULL;
    if (!dwfl_module_info(binary, &known, NULL, NULL, NULL, NULL, NULL, NULL))
        return false;
    if (*known == GINT_TO_POINTER(ALLOCATOR_UNKNOWN))
        *known = GINT_TO_POINTER(space_symbol(binary, "malloc", NULL) ? ALLOCATOR_PRESENT
                                                                      : ALLOCATOR_ABSENT);
    return *known == GINT_TO_POINTER(ALLOCATOR_PRESENT);
}

/* Code is mapped in whole pages, and seldom fills its last. */
static uint64_t padding_of(Dwfl_Module *binary, size_t size) {
    GElf_Addr bias;
    GElf_Phdr segment;
    Elf *elf = binary ? dwfl_module_getelf(binary, &bias) : NULL;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
        uint64_t end = bias + segment.p_vaddr + segment.p_memsz;
        uint64_t spare = -end % (uint64_t)getpagesize();
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && spare >= size)
            return end + spare - size;
    }
    return 0;
}

uint64_t space_padding(const struct space *space, size_t size) {
    uint64_t address = padding_of(space_c_library(space), size);
    return address ? address : padding_of(space_loader(space), size);
}

struct space_mapping space_mapping_at(const struct space *space, uint64_t address) {
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", space->pid), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return (struct space_mapping){0};
    char *rest = text;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        struct space_mapping mapping = {.is_main_stack = g_str_has_suffix(line, " [stack]")};
        mapping.start = g_ascii_strtoull(line, &line, 16);
        mapping.end = g_ascii_strtoull(line + 1, NULL, 16);
        if (address >= mapping.start && address < mapping.end)
            return mapping;
    }
    return (struct space_mapping){0};
}
