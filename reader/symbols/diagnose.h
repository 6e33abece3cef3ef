/* Works out why libdw could not use debug information: it drops such a file without a word. */
#pragma once

#include "reader/symbols/module.h"

/* What is wrong with the module's DWARF as a whole, or NULL. */
const struct debug_fault *diagnose_module(struct module *module);

/* What is wrong with a skeleton unit whose split unit libdw did not find. */
const struct debug_fault *diagnose_skeleton(struct module *module, Dwarf_Die *skeleton);
