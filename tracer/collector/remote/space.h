/* Another process's address space: its memory, its binaries and their symbols. */
#pragma once

#include "base/error.h"

#include <elfutils/libdwfl.h>

struct space {
    pid_t pid;
    int memory_fd; /* stays with the program, and fails after an exec */
    Dwfl *dwfl;
};

/* The struct must not move until it is closed, which is needed after a failure too. */
MUST_CHECK bool space_open(struct space *space, pid_t pid, struct error *err);
void space_close(struct space *space);

/* Looks again which binaries there are. Those that have gone must no longer be used. */
void space_refresh(struct space *space);

bool space_read(const struct space *space, uint64_t address, void *bytes, size_t size);
bool space_write(const struct space *space, uint64_t address, const void *bytes, size_t size);

/* The first binary whose file's name begins so, or NULL. */
Dwfl_Module *space_binary(const struct space *space, const char *prefix);
Dwfl_Module *space_c_library(const struct space *space);
Dwfl_Module *space_loader(const struct space *space);
Dwfl_Module *space_program(const struct space *space);

/* The address of what a binary, which may be NULL, defines under that name; or 0. It also gives
 * the symbol, unless `found` is NULL. */
uint64_t space_symbol(Dwfl_Module *binary, const char *name, GElf_Sym *found);

/* Whether the binary is an allocator, or has one inside it. */
bool space_has_allocator(Dwfl_Module *binary);

/* So many bytes that can be run and are no part of any binary's code; or 0. */
uint64_t space_padding(const struct space *space, size_t size);

struct space_mapping {
    uint64_t start, end;
    bool is_main_stack;
};

/* All zeros if nothing is mapped there. */
struct space_mapping space_mapping_at(const struct space *space, uint64_t address);
