/* One binary opened with libdw, with its separate debug file if there is one. */
#pragma once

#include "reader/symbols/debug_faults.h"
#include "reader/symbols/options.h"

#include <elfutils/libdwfl.h>

/* libdw keeps pointers into it, so it must not be moved. */
struct module {
    const struct symbol_options *options;
    char *path, *search_path;
    char *debug_path;    /* the separate debug file, if one was found */
    char *rejected_path; /* a file of that name which is of another build */
    Dwfl_Callbacks callbacks;
    Dwfl *session;
    Dwfl_Module *handle;         /* NULL if the file could not be read; addresses have no bias */
    Dwarf *dwarf;                /* NULL if there is none that can be used */
    Dwarf_Addr bias;             /* to add to the DWARF's addresses */
    struct debug_faults *faults; /* borrowed */
    const struct debug_fault *fault; /* what diagnose_module() found, or NULL */
};

void module_open(struct module *module, const char *path, const struct symbol_options *options,
                 struct debug_faults *faults);
void module_close(struct module *module);

/* Where the dwz file that `file` links to is looked for, apart from by build id. The link's own
 * path is first. */
MUST_CHECK GPtrArray *module_dwz_places(const struct module *module, const char *file,
                                        const char *link);
