#include "reader/symbols/lookup.h"

#include "reader/symbols/demangle.h"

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
