/* Functions from a binary's symbol table, for the addresses that DWARF does not name. */
#pragma once

#include "reader/symbols/lookup.h"

#include <elfutils/libdwfl.h>

struct symbol {
    const char *name; /* belongs to the module */
    uint64_t start, size;
    bool exported;
};

/* Read at the first search. A zeroed one is ready. */
struct symbol_table {
    bool is_read;
    ARRAY(struct symbol) symbols;
};

void symbol_table_find(struct symbol_table *table, Dwfl_Module *handle, struct lookups *lookups);
void symbol_table_free(struct symbol_table *table);
