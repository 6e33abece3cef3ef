/* The entries are walked here, not by dwarf_getscopes(): that loses inlined calls whose abstract
 * origin is in another unit, which after link-time optimisation is most of them. */
#include "reader/symbols/dwarf_names.h"

#include "reader/symbols/dwarf_lines.h"

#include <dwarf.h>

struct unit {
    struct lookups *lookups;
    uint64_t bias;
    Dwarf_Die root;    /* has the addresses and the line table */
    Dwarf_Die entries; /* has the functions: the same, unless the DWARF is split */
    struct line_sections sections;
    struct line_table lines;
    id_array covered; /* scratch: the lookups within an entry */
    ARRAY(Dwarf_Die) pending;
};

static void find_covered(struct unit *unit, Dwarf_Die *entry, id_array *covered) {
    const struct lookup *last = unit->lookups->items + unit->lookups->count;
    Dwarf_Addr base, start, end;
    covered->count = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        if (start == 0) /* code that the linker dropped */
            continue;
        for (const struct lookup *at = lookups_from(unit->lookups, start + unit->bias);
             at < last && at->address < end + unit->bias && covered->count < unit->lookups->count;
             at++)
            array_push(covered, (uint32_t)(at - unit->lookups->items));
    }
}

static const char *function_of(struct unit *unit, Dwarf_Die *entry) {
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Dwarf_Attribute attribute;
        const char *name = dwarf_formstring(dwarf_attr_integrate(entry, names[i], &attribute));
        if (name)
            return lookups_keep_name(unit->lookups, name);
    }
    return NULL;
}

static void find_call(struct unit *unit, Dwarf_Die *entry, struct scope *scope) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    if (dwarf_formudata(dwarf_attr(entry, DW_AT_call_line, &attribute), &number) == 0)
        scope->call_line = (int)number;
    if (dwarf_formudata(dwarf_attr(entry, DW_AT_call_file, &attribute), &number) == 0)
        scope->call_file = line_table_path(&unit->lines, number);
}

/* Returns whether any lookup is within the function. */
static bool enter_function(struct unit *unit, Dwarf_Die *entry, bool inlined) {
    find_covered(unit, entry, &unit->covered);
    if (unit->covered.count == 0)
        return false;
    struct scope scope = {.function = function_of(unit, entry)};
    if (inlined)
        find_call(unit, entry, &scope);
    for (size_t i = 0; scope.function && i < unit->covered.count; i++) {
        struct lookup *lookup = &unit->lookups->items[unit->covered.items[i]];
        scope.outer = inlined ? lookup->scope : 0;
        if (!inlined || lookup->scope)
            lookups_enter(unit->lookups, lookup, scope);
    }
    return true;
}

/* Returns whether the entry's children are worth a visit. */
static bool visit(struct unit *unit, Dwarf_Die *entry, bool everywhere) {
    int tag = dwarf_tag(entry);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
        return enter_function(unit, entry, tag == DW_TAG_inlined_subroutine) || everywhere;
    return everywhere || tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
           tag == DW_TAG_module || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

/* In document order, so that a function is entered before those inlined into it. */
static void walk(struct unit *unit, bool everywhere) {
    Dwarf_Die entry, next;
    unit->pending.count = 0;
    if (dwarf_child(&unit->entries, &entry) != 0)
        return;
    for (;;) {
        if (visit(unit, &entry, everywhere) && dwarf_child(&entry, &next) == 0) {
            array_push(&unit->pending, entry);
        } else {
            while (dwarf_siblingof(&entry, &next) != 0) {
                if (unit->pending.count == 0)
                    return;
                entry = unit->pending.items[--unit->pending.count];
            }
        }
        entry = next;
    }
}

static void search_unit(struct unit *unit, const id_array *wanted) {
    line_table_open(&unit->lines, &unit->sections, &unit->root, unit->lookups);
    line_table_run(&unit->lines, unit->bias);
    walk(unit, false);
    /* A lambda or a nested function is described inside something whose code is elsewhere. */
    bool missed = false;
    for (size_t i = 0; i < wanted->count; i++)
        missed = missed || !unit->lookups->items[wanted->items[i]].scope;
    if (missed)
        walk(unit, true);
    line_table_close(&unit->lines);
}

void dwarf_names_find(struct lookups *lookups, Dwarf *dwarf, uint64_t bias) {
    struct unit unit = {.lookups = lookups, .bias = bias, .sections = line_sections_find(dwarf)};
    id_array wanted = {0};
    uint8_t type;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(dwarf, at, &at, NULL, &type, &unit.root, &unit.entries) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        if (!unit.entries.addr)
            unit.entries = unit.root;
        find_covered(&unit, &unit.root, &wanted);
        if (wanted.count)
            search_unit(&unit, &wanted);
    }
    array_free(&wanted);
    array_free(&unit.covered);
    array_free(&unit.pending);
}
