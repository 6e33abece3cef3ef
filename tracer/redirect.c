#include "tracer/redirect.h"

#include "tracer/symbols.h"

/* Pages that have one protection. */
struct zone {
    struct address_range pages;
    int protection;
};

/* The zone that has been made writable. Many words of one change in a row, and each system call
 * costs a thread under ptrace two stops. */
static struct zone opened;

/* As the loader left it: it takes writing away from the whole pages of one segment. */
static struct zone zone_at(const struct dl_phdr_info *image, const ElfW(Phdr) * segment,
                           uintptr_t address) {
    const ElfW(Phdr) *sealed = loader_segment(image, PT_GNU_RELRO, 0);
    uintptr_t mask = -(uintptr_t)getpagesize();
    uintptr_t start = sealed ? image->dlpi_addr + sealed->p_vaddr : 0;
    uintptr_t end = sealed ? (start + sealed->p_memsz) & mask : 0;
    if (address >= (start & mask) && address < end)
        return (struct zone){{start & mask, end - (start & mask)}, PROT_READ};
    /* The program may have protected parts of its data by itself. */
    start = segment->p_flags & PF_W ? address : image->dlpi_addr + segment->p_vaddr;
    end = segment->p_flags & PF_W ? address + 1 : start + segment->p_memsz;
    return (struct zone){{start & mask, end - (start & mask)},
                         PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                             (segment->p_flags & PF_X ? PROT_EXEC : 0)};
}

void redirect_finish(void) {
    if (opened.pages.size)
        next.mprotect((void *)opened.pages.start, opened.pages.size, opened.protection);
    opened = (struct zone){0};
}

static bool set_word(const struct dl_phdr_info *image, uintptr_t *word, uintptr_t value) {
    const ElfW(Phdr) *segment = loader_segment(image, PT_LOAD, (uintptr_t)word);
    if (!segment)
        return false;
    struct zone zone = zone_at(image, segment, (uintptr_t)word);
    if (zone.pages.start != opened.pages.start) {
        redirect_finish();
        if (next.mprotect((void *)zone.pages.start, zone.pages.size, zone.protection | PROT_WRITE))
            return false;
        opened = zone;
    }
    *word = value;
    return true;
}

static bool change_export(const char *name, const void *real, const void *from, const void *to) {
    struct symbol_table table;
    if (!symbols_open((uintptr_t)real, &table))
        return true;
    uintptr_t bias = table.image.dlpi_addr;
    for (symbol_entry *entry = NULL; (entry = symbols_next(&table, name, entry));)
        if (bias + entry->st_value == (uintptr_t)from &&
            !set_word(&table.image, &entry->st_value, (uintptr_t)to - bias))
            return false;
    return true;
}

bool redirect_export(const char *name, const void *real, const void *replacement) {
    return change_export(name, real, real, replacement);
}

bool redirect_export_back(const char *name, const void *real, const void *replacement) {
    return change_export(name, real, replacement, real);
}

bool redirect_sealed(const struct dl_phdr_info *image, import_chooser *choose, void *context) {
    const ElfW(Phdr) *sealed = loader_segment(image, PT_GNU_RELRO, 0);
    uintptr_t start = sealed ? image->dlpi_addr + sealed->p_vaddr : 0;
    uintptr_t *slots = (uintptr_t *)(start & -sizeof *slots);
    bool is_done = true;
    for (size_t i = 0; sealed && i < sealed->p_memsz / sizeof *slots; i++) {
        const void *chosen = choose(NULL, (const void *)slots[i], context);
        is_done &= !chosen || set_word(image, &slots[i], (uintptr_t)chosen);
    }
    redirect_finish();
    return is_done;
}

static bool holds_address(const relocation *entry) {
    uint64_t type = ELF64_R_TYPE(entry->r_info);
#ifdef __x86_64__
    bool is_word = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
#else
    bool is_word =
        type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
#endif
    return is_word && !entry->r_addend && entry->r_offset % sizeof(uintptr_t) == 0;
}

bool redirect_imports(const struct dl_phdr_info *image, import_chooser *choose, void *context) {
    struct symbol_table table;
    symbols_open(loader_range(image).start, &table);
    bool is_done = true;
    for (size_t part = 0; table.entries && table.names && part < RELOCATION_PARTS; part++) {
        const relocation *entry = table.relocations[part].entries;
        for (size_t left = table.relocations[part].count; entry && left; left--, entry++) {
            if (!holds_address(entry))
                continue;
            uintptr_t *slot = (uintptr_t *)(image->dlpi_addr + entry->r_offset);
            const char *name = table.names + table.entries[ELF64_R_SYM(entry->r_info)].st_name;
            const void *chosen = choose(name, (const void *)*slot, context);
            is_done &= !chosen || set_word(image, slot, (uintptr_t)chosen);
        }
    }
    redirect_finish();
    return is_done;
}

/* Only the definition that this library calls is replaced. One further on may be what that one
 * looks up and calls in its turn. */
static bool redirect(const struct symbol_table *own, const char *name, const void *real) {
    const void *replacement = symbols_address(own, name);
    return !replacement || redirect_export(name, real, replacement);
}

bool redirect_symbols(void) {
    struct symbol_table own;
    bool done = symbols_open((uintptr_t)redirect_symbols, &own);
#define REDIRECT(name) done = done && redirect(&own, #name, (const void *)next.name);
    REPLACED_FUNCTIONS(REDIRECT)
    done = done && redirect(&own, "mmap64", (const void *)next.mmap);
    redirect_finish();
    return done;
}
