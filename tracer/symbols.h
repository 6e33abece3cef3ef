/* Looks up a loaded binary's exported symbols. Unlike dlsym(), it takes no lock or memory. */
#pragma once

#include "tracer/unwind/loader.h"

typedef ElfW(Sym) symbol_entry;
typedef ElfW(Rela) relocation;

enum { RELOCATIONS_OF_DATA, RELOCATIONS_OF_CALLS, RELOCATION_PARTS };

struct symbol_table {
    struct dl_phdr_info image;
    symbol_entry *entries;
    const char *names;
    const uint32_t *gnu_hash;
    const char *soname; /* or NULL */
    struct {
        const relocation *entries;
        size_t count;
    } relocations[RELOCATION_PARTS];
};

/* The table of the binary at that address, which must not be unloaded meanwhile. False if
 * names cannot be looked up in it, though it may have the other parts. */
bool symbols_open(uintptr_t address, struct symbol_table *table);

/* The next entry of that name after `previous`, which is NULL for the first. A function has one
 * for each of its versions. */
symbol_entry *symbols_next(const struct symbol_table *table, const char *name,
                           const symbol_entry *previous);

/* Of the entries. */
size_t symbols_count(const struct symbol_table *table);

/* NULL unless the binary defines it. */
void *symbols_address(const struct symbol_table *table, const char *name);
