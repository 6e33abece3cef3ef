#include "reader/symbols/lookup.h"

#include "reader/symbols/demangle.h"
#include "reader/symbols/dwarf_names.h"
#include "reader/symbols/module.h"

struct lookup *lookups_from(const struct lookups *lookups, uint64_t address) {
    size_t low = 0, high = lookups->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (lookups->items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return lookups->items + low;
}

const char *lookups_keep_name(struct lookups *lookups, const char *symbol) {
    g_autofree char *unversioned = g_strndup(symbol, strcspn(symbol, "@"));
    g_autofree char *plain = demangle_symbol(unversioned);
    return g_string_chunk_insert_const(lookups->strings, plain ? plain : unversioned);
}

void lookups_enter(struct lookups *lookups, struct lookup *lookup, struct scope scope) {
    lookup->scope = (uint32_t)lookups->scopes.count;
    array_push(&lookups->scopes, scope);
}

struct candidate {
    const char *name;
    uint64_t start;
    bool exported;
};

/* Of the symbols that cover an address, the nearest wins; of aliases, the first exported one. */
static void name_by_symbols(struct lookups *lookups, Dwfl_Module *handle) {
    g_autofree struct candidate *best = memory_new(struct candidate, lookups->count);
    const struct lookup *end = lookups->items + lookups->count;
    int count = dwfl_module_getsymtab(handle);
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(handle, i, &symbol, &start, NULL, NULL, NULL);
        if (!name || !*name || symbol.st_shndx == SHN_UNDEF ||
            GELF_ST_TYPE(symbol.st_info) == STT_TLS)
            continue;
        struct candidate found = {name, start, GELF_ST_BIND(symbol.st_info) != STB_LOCAL};
        for (const struct lookup *at = lookups_from(lookups, start);
             at < end && at->address - start < symbol.st_size; at++) {
            struct candidate *held = &best[at - lookups->items];
            if (!held->name || start > held->start ||
                (start == held->start && found.exported > held->exported))
                *held = found;
        }
    }
    for (size_t i = 0; i < lookups->count; i++)
        if (!lookups->items[i].scope && best[i].name)
            lookups_enter(lookups, &lookups->items[i],
                          (struct scope){.function = lookups_keep_name(lookups, best[i].name)});
}

void lookups_run(struct lookups *lookups, const char *path, const struct symbol_options *options) {
    lookups->strings = g_string_chunk_new(1 << 14);
    array_resize(&lookups->scopes, 1);
    struct module module;
    module_open(&module, path, options);
    Dwarf_Addr bias;
    Dwarf *dwarf = module.handle ? dwfl_module_getdwarf(module.handle, &bias) : NULL;
    if (dwarf)
        dwarf_names_find(lookups, dwarf, bias);
    bool unnamed = false;
    for (size_t i = 0; i < lookups->count; i++)
        unnamed = unnamed || !lookups->items[i].scope;
    if (module.handle && unnamed)
        name_by_symbols(lookups, module.handle);
    module_close(&module);
}

void lookups_free(struct lookups *lookups) {
    array_free(&lookups->scopes);
    g_clear_pointer(&lookups->strings, g_string_chunk_free);
}
