#include "reader/symbols/symbol_table.h"

static void read_symbols(struct symbol_table *table, Dwfl_Module *handle) {
    int count = dwfl_module_getsymtab(handle);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(handle, i, &symbol, &start, NULL, NULL, NULL);
        if (name && *name && symbol.st_size && symbol.st_shndx != SHN_UNDEF &&
            GELF_ST_TYPE(symbol.st_info) != STT_TLS)
            array_push(&table->symbols, (struct symbol){name, start, symbol.st_size,
                                                        GELF_ST_BIND(symbol.st_info) != STB_LOCAL});
    }
    table->is_read = true;
}

/* Of the symbols that cover an address, the nearest wins; of aliases, the first exported one. */
void symbol_table_find(struct symbol_table *table, Dwfl_Module *handle, struct lookups *lookups) {
    if (!table->is_read)
        read_symbols(table, handle);
    g_autofree struct symbol *best = memory_new(struct symbol, lookups->count);
    const struct lookup *end = lookups->items + lookups->count;
    for (size_t i = 0; i < table->symbols.count; i++) {
        const struct symbol *found = &table->symbols.items[i];
        for (const struct lookup *at = lookups_from(lookups, found->start);
             at < end && at->address - found->start < found->size; at++) {
            struct symbol *held = &best[at - lookups->items];
            if (!held->name || found->start > held->start ||
                (found->start == held->start && found->exported > held->exported))
                *held = *found;
        }
    }
    for (size_t i = 0; i < lookups->count; i++)
        if (!lookups->items[i].scope && best[i].name)
            lookups_enter(lookups, &lookups->items[i],
                          (struct scope){.function = lookups_keep_name(lookups, best[i].name)});
}

void symbol_table_free(struct symbol_table *table) {
    array_free(&table->symbols);
    table->is_read = false;
}
