/* The entries are walked here, not by dwarf_getscopes(): that loses inlined calls whose abstract
 * origin is in another unit, which after link-time optimisation is most of them. */
#include "reader/symbols/dwarf_names.h"

#include "reader/symbols/diagnose.h"

#include <dwarf.h>

/* A function that has code, all of it from `low` to before `high`. */
struct function {
    uint64_t low, high;
    Dwarf_Die entry;
};

/* How much of a unit has been searched for functions. */
enum depth { DEPTH_NONE, DEPTH_OUTERMOST, DEPTH_ALL };

struct dwarf_unit {
    Dwarf_Die root;    /* has the addresses and the line table */
    Dwarf_Die entries; /* has the functions: the same, unless the DWARF is split */
    const struct debug_fault *fault;
    enum depth depth;
    ARRAY(struct function) functions; /* in document order */
    line_stretches stretches;
};

struct search {
    struct lookups *lookups;
    Dwfl_Module *handle;
    uint64_t bias;
    struct dwarf_unit *unit;
    struct line_table lines;
    id_array covered; /* scratch: the lookups within an entry */
    ARRAY(Dwarf_Die) pending;
};

static void find_covered(struct search *search, Dwarf_Die *entry, id_array *covered) {
    const struct lookup *last = search->lookups->items + search->lookups->count;
    Dwarf_Addr base, start, end;
    covered->count = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        if (start == 0) /* code that the linker dropped */
            continue;
        for (const struct lookup *at = lookups_from(search->lookups, start + search->bias);
             at < last && at->address < end + search->bias &&
             covered->count < search->lookups->count;
             at++)
            array_push(covered, (uint32_t)(at - search->lookups->items));
    }
}

static const char *function_of(struct search *search, Dwarf_Die *entry) {
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        Dwarf_Attribute attribute;
        const char *name = dwarf_formstring(dwarf_attr_integrate(entry, names[i], &attribute));
        if (name)
            return lookups_keep_name(search->lookups, name);
    }
    return NULL;
}

static void find_call(struct search *search, Dwarf_Die *entry, struct scope *scope) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    if (dwarf_formudata(dwarf_attr(entry, DW_AT_call_line, &attribute), &number) == 0)
        scope->call_line = (int)number;
    if (dwarf_formudata(dwarf_attr(entry, DW_AT_call_file, &attribute), &number) == 0)
        scope->call_file = line_table_path(&search->lines, number);
}

/* Returns whether any lookup is within the function. */
static bool enter_function(struct search *search, Dwarf_Die *entry, bool inlined) {
    find_covered(search, entry, &search->covered);
    if (search->covered.count == 0)
        return false;
    struct scope scope = {.function = function_of(search, entry)};
    if (inlined)
        find_call(search, entry, &scope);
    for (size_t i = 0; scope.function && i < search->covered.count; i++) {
        struct lookup *lookup = &search->lookups->items[search->covered.items[i]];
        scope.outer = inlined ? lookup->scope : 0;
        if (!inlined || lookup->scope)
            lookups_enter(search->lookups, lookup, scope);
    }
    return true;
}

static bool may_hold_code(int tag) {
    return tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

/* Each visitor returns whether the entry's children are worth a visit. */
static bool enter_scope(struct search *search, Dwarf_Die *entry) {
    int tag = dwarf_tag(entry);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
        return enter_function(search, entry, tag == DW_TAG_inlined_subroutine);
    return may_hold_code(tag) || search->unit->depth == DEPTH_ALL;
}

static bool list_function(struct search *search, Dwarf_Die *entry) {
    int tag = dwarf_tag(entry);
    struct function function = {UINT64_MAX, 0, *entry};
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0;
         tag == DW_TAG_subprogram && (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        function.low = MIN(function.low, start + search->bias);
        function.high = MAX(function.high, end + search->bias);
    }
    if (function.high)
        array_push(&search->unit->functions, function);
    return may_hold_code(tag) || search->unit->depth == DEPTH_ALL;
}

/* In document order, so that a function is entered before those inlined into it. */
static void walk(struct search *search, Dwarf_Die *parent,
                 bool (*visit)(struct search *search, Dwarf_Die *entry)) {
    Dwarf_Die entry, next;
    search->pending.count = 0;
    if (dwarf_child(parent, &entry) != 0)
        return;
    for (;;) {
        if (visit(search, &entry) && dwarf_child(&entry, &next) == 0) {
            array_push(&search->pending, entry);
        } else {
            while (dwarf_siblingof(&entry, &next) != 0) {
                if (search->pending.count == 0)
                    return;
                entry = search->pending.items[--search->pending.count];
            }
        }
        entry = next;
    }
}

static void search_functions(struct search *search, enum depth depth) {
    struct dwarf_unit *unit = search->unit;
    if (unit->depth < depth) {
        unit->depth = depth;
        unit->functions.count = 0;
        walk(search, &unit->entries, list_function);
    }
    const struct lookup *end = search->lookups->items + search->lookups->count;
    for (size_t i = 0; i < unit->functions.count; i++) {
        struct function *function = &unit->functions.items[i];
        const struct lookup *first = lookups_from(search->lookups, function->low);
        if (first < end && first->address < function->high &&
            enter_function(search, &function->entry, false))
            walk(search, &function->entry, enter_scope);
    }
}

/* Only now is a split unit's file opened: a program may have thousands. */
static void find_entries(struct dwarf_unit *unit, struct module *module) {
    uint8_t type = 0;
    dwarf_cu_info(unit->root.cu, NULL, &type, NULL, &unit->entries, NULL, NULL, NULL);
    if (unit->entries.addr)
        return;
    unit->entries = unit->root;
    if (type == DW_UT_skeleton)
        unit->fault = diagnose_skeleton(module, &unit->root);
}

/* A lambda or a nested function is described inside something whose code is elsewhere. In C, the
 * symbol of such a function has a dot; any other has no entry at all, as after identical functions
 * were folded. Asking is quicker than a search of every entry, unless it is done often. */
static bool may_be_nested(const struct search *search, uint64_t address, size_t asked) {
    enum { MOST_ASKED = 8 };
    int language = dwarf_srclang(&search->unit->entries);
    bool is_c = language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
                language == DW_LANG_C11;
    const char *symbol =
        is_c && asked < MOST_ASKED ? dwfl_module_addrname(search->handle, address) : NULL;
    return !symbol || strchr(symbol, '.');
}

static void search_unit(struct search *search, const struct line_sections *sections,
                        const id_array *wanted) {
    struct dwarf_unit *unit = search->unit;
    line_table_open(&search->lines, sections, &unit->root, search->lookups);
    line_table_run(&search->lines, search->bias, &unit->stretches);
    search_functions(search, DEPTH_OUTERMOST);
    bool missed = false;
    for (size_t i = 0, asked = 0; i < wanted->count; i++) {
        struct lookup *lookup = &search->lookups->items[wanted->items[i]];
        missed = missed || (!lookup->scope && may_be_nested(search, lookup->address, asked++));
        lookup->fault = unit->fault ? unit->fault : lookup->fault;
    }
    if (missed && unit->depth < DEPTH_ALL)
        search_functions(search, DEPTH_ALL);
    line_table_close(&search->lines);
}

static void list_units(struct dwarf_index *index, Dwarf *dwarf) {
    index->is_read = true;
    index->sections = line_sections_find(dwarf);
    uint8_t type;
    Dwarf_Die root;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, &type, &root, NULL) == 0;)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            array_push(&index->units, (struct dwarf_unit){.root = root});
}

void dwarf_names_find(struct dwarf_index *index, struct module *module, struct lookups *lookups) {
    if (!index->is_read)
        list_units(index, module->dwarf);
    struct search search = {.lookups = lookups, .handle = module->handle, .bias = module->bias};
    id_array wanted = {0};
    for (size_t i = 0; i < index->units.count; i++) {
        search.unit = &index->units.items[i];
        find_covered(&search, &search.unit->root, &wanted);
        if (wanted.count == 0)
            continue;
        if (!search.unit->entries.addr)
            find_entries(search.unit, module);
        search_unit(&search, &index->sections, &wanted);
    }
    array_free(&wanted);
    array_free(&search.covered);
    array_free(&search.pending);
}

void dwarf_index_free(struct dwarf_index *index) {
    for (size_t i = 0; i < index->units.count; i++) {
        array_free(&index->units.items[i].functions);
        array_free(&index->units.items[i].stretches);
    }
    array_free(&index->units);
    index->is_read = false;
}
