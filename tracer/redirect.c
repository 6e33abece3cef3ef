#include "tracer/redirect.h"

#include "tracer/unwind/loader.h"

#include <string.h>

typedef ElfW(Sym) symbol_entry;

struct symbol_table {
    struct dl_phdr_info image;
    symbol_entry *entries;
    const char *names;
    const uint32_t *gnu_hash;
};

static bool find_table(uintptr_t address, struct symbol_table *table) {
    *table = (struct symbol_table){0};
    const ElfW(Phdr) *dynamic =
        loader_find(address, &table->image) ? loader_segment(&table->image, PT_DYNAMIC, 0) : NULL;
    if (!dynamic)
        return false;
    uintptr_t bias = table->image.dlpi_addr;
    for (const ElfW(Dyn) *tag = (const void *)(bias + dynamic->p_vaddr); tag->d_tag; tag++) {
        /* The loader has added the bias, unless the segment is read-only. */
        void *part = (void *)(tag->d_un.d_ptr < bias ? bias + tag->d_un.d_ptr : tag->d_un.d_ptr);
        if (tag->d_tag == DT_SYMTAB)
            table->entries = part;
        else if (tag->d_tag == DT_STRTAB)
            table->names = part;
        else if (tag->d_tag == DT_GNU_HASH)
            table->gnu_hash = part;
    }
    return table->entries && table->names && table->gnu_hash;
}

/* The next entry of that name after `previous`, which is NULL for the first. A function has one
 * for each of its versions. */
static symbol_entry *find_entry(const struct symbol_table *table, const char *name,
                                const symbol_entry *previous) {
    enum { BUCKET_COUNT, FIRST_HASHED, BLOOM_WORDS, HEADER_WORDS = 4 };
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    const uint32_t *header = table->gnu_hash;
    const uint32_t *buckets =
        header + HEADER_WORDS + header[BLOOM_WORDS] * (sizeof(uintptr_t) / sizeof *header);
    const uint32_t *chains = buckets + header[BUCKET_COUNT];
    for (uint32_t i = buckets[hash % header[BUCKET_COUNT]]; i; i++) {
        symbol_entry *entry = &table->entries[i];
        if ((!previous || entry > previous) && !strcmp(table->names + entry->st_name, name))
            return entry;
        if (chains[i - header[FIRST_HASHED]] & 1)
            break;
    }
    return NULL;
}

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
    const symbol_entry *replacement = find_entry(own, name, NULL);
    struct symbol_table table;
    if (!replacement || !find_table(next_address, &table))
        return true;
    for (symbol_entry *entry = NULL; (entry = find_entry(&table, name, entry));)
        if (table.image.dlpi_addr + entry->st_value == next_address &&
            !set_value(&table, entry, own->image.dlpi_addr + replacement->st_value))
            return false;
    return true;
}

bool redirect_symbols(void) {
    struct symbol_table own;
    bool done = find_table((uintptr_t)redirect_symbols, &own);
#define REDIRECT(name) done = done && redirect(&own, #name, (uintptr_t)next.name);
    REPLACED_FUNCTIONS(REDIRECT)
    return done && redirect(&own, "mmap64", (uintptr_t)next.mmap);
}
