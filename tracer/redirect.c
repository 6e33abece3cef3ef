#include "tracer/redirect.h"

#include "tracer/symbols.h"

static bool set_value(const struct symbol_table *table, symbol_entry *entry, uintptr_t address) {
    uintptr_t field = (uintptr_t)&entry->st_value;
    const ElfW(Phdr) *segment = loader_segment(&table->image, PT_LOAD, field);
    if (!segment)
        return false;
    int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    void *page = (void *)(field & -(uintptr_t)getpagesize());
    if (next.mprotect(page, 1, protection | PROT_WRITE) != 0)
        return false;
    entry->st_value = address - table->image.dlpi_addr;
    next.mprotect(page, 1, protection);
    return true;
}

/* Only the definition that this library calls is replaced. One further on may be what that one
 * looks up and calls in its turn. */
static bool redirect(const struct symbol_table *own, const char *name, uintptr_t next_address) {
    const symbol_entry *replacement = symbols_next(own, name, NULL);
    struct symbol_table table;
    if (!replacement || !symbols_open(next_address, &table))
        return true;
    for (symbol_entry *entry = NULL; (entry = symbols_next(&table, name, entry));)
        if (table.image.dlpi_addr + entry->st_value == next_address &&
            !set_value(&table, entry, own->image.dlpi_addr + replacement->st_value))
            return false;
    return true;
}

bool redirect_symbols(void) {
    struct symbol_table own;
    bool done = symbols_open((uintptr_t)redirect_symbols, &own);
#define REDIRECT(name) done = done && redirect(&own, #name, (uintptr_t)next.name);
    REPLACED_FUNCTIONS(REDIRECT)
    return done && redirect(&own, "mmap64", (uintptr_t)next.mmap);
}
