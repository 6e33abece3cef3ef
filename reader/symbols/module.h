/* One binary opened with libdw, with its separate debug file if there is one. */
#pragma once

#include "reader/symbols/options.h"

#include <elfutils/libdwfl.h>

/* libdw keeps pointers into it, so it must not be moved. */
struct module {
    const struct symbol_options *options;
    char *search_path;
    Dwfl_Callbacks callbacks;
    Dwfl *session;
    Dwfl_Module *handle; /* NULL if the file could not be read; addresses have no bias */
};

void module_open(struct module *module, const char *path, const struct symbol_options *options);
void module_close(struct module *module);
