/* Functions, inlined calls, files and lines from DWARF. */
#pragma once

#include "reader/symbols/dwarf_lines.h"
#include "reader/symbols/module.h"

/* What one search has learnt of where things are, so that the next need not walk it all again.
 * A zeroed one is ready. */
struct dwarf_index {
    bool is_read;
    struct line_sections sections;
    ARRAY(struct dwarf_unit) units;
};

void dwarf_names_find(struct dwarf_index *index, struct module *module, struct lookups *lookups);
void dwarf_index_free(struct dwarf_index *index);
