/* Names the variable at an address in a binary, from its symbol table. */
#pragma once

#include "base/names.h"

struct variables {
    struct names *names;
    GHashTable *by_path;
};

void variables_init(struct variables *variables, struct names *names);
void variables_free(struct variables *variables);

/* A name as the linker has it; for an address without one, "(a variable of BINARY)". */
uint32_t variables_name(struct variables *variables, const char *path, uint64_t offset,
                        bool is_thread_local);
