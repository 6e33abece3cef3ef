#include "tracer/symbols.h"

#include <string.h>

bool symbols_open(uintptr_t address, struct symbol_table *table) {
    *table = (struct symbol_table){0};
    const ElfW(Phdr) *dynamic =
        loader_find(address, &table->image) ? loader_segment(&table->image, PT_DYNAMIC, 0) : NULL;
    if (!dynamic)
        return false;
    uintptr_t bias = table->image.dlpi_addr;
    size_t soname = 0;
    for (const ElfW(Dyn) *tag = (const void *)(bias + dynamic->p_vaddr); tag->d_tag; tag++) {
        /* The loader has added the bias, unless the segment is read-only. */
        void *part = (void *)(tag->d_un.d_ptr < bias ? bias + tag->d_un.d_ptr : tag->d_un.d_ptr);
        if (tag->d_tag == DT_SYMTAB)
            table->entries = part;
        else if (tag->d_tag == DT_STRTAB)
            table->names = part;
        else if (tag->d_tag == DT_GNU_HASH)
            table->gnu_hash = part;
        else if (tag->d_tag == DT_SONAME)
            soname = tag->d_un.d_val;
        else if (tag->d_tag == DT_RELA)
            table->relocations[RELOCATIONS_OF_DATA].entries = part;
        else if (tag->d_tag == DT_RELASZ)
            table->relocations[RELOCATIONS_OF_DATA].count = tag->d_un.d_val / sizeof(relocation);
        else if (tag->d_tag == DT_JMPREL)
            table->relocations[RELOCATIONS_OF_CALLS].entries = part;
        else if (tag->d_tag == DT_PLTRELSZ)
            table->relocations[RELOCATIONS_OF_CALLS].count = tag->d_un.d_val / sizeof(relocation);
    }
    table->soname = table->names && soname ? table->names + soname : NULL;
    return table->entries && table->names && table->gnu_hash;
}

enum { BUCKET_COUNT, FIRST_HASHED, BLOOM_WORDS, HEADER_WORDS = 4 };

static const uint32_t *buckets_of(const uint32_t *header) {
    return header + HEADER_WORDS + header[BLOOM_WORDS] * (sizeof(uintptr_t) / sizeof *header);
}

/* The chain that begins last ends the table. */
size_t symbols_count(const struct symbol_table *table) {
    const uint32_t *header = table->gnu_hash, *buckets = buckets_of(header);
    uint32_t last = 0;
    for (uint32_t i = 0; i < header[BUCKET_COUNT]; i++)
        last = buckets[i] > last ? buckets[i] : last;
    while (last && !(buckets[header[BUCKET_COUNT] + last - header[FIRST_HASHED]] & 1))
        last++;
    return last ? (size_t)last + 1 : header[FIRST_HASHED];
}

symbol_entry *symbols_next(const struct symbol_table *table, const char *name,
                           const symbol_entry *previous) {
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    const uint32_t *header = table->gnu_hash;
    const uint32_t *buckets = buckets_of(header);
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

void *symbols_address(const struct symbol_table *table, const char *name) {
    const symbol_entry *entry = symbols_next(table, name, NULL);
    return entry && entry->st_shndx != SHN_UNDEF
               ? (void *)(table->image.dlpi_addr + entry->st_value)
               : NULL;
}
