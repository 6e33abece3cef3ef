/* A batch of addresses in one binary, and what they turn out to be.
 *
 * Knowing them all beforehand lets each source of names be read once, front to back, and only
 * where an address falls. */
#pragma once

#include "base/array.h"

/* A function that is running at an address. Strings may be NULL. */
struct scope {
    const char *function;
    const char *call_file; /* where `outer` calls it, if it was inlined there */
    int call_line;
    uint32_t outer; /* 0 if it owns the machine code */
};

struct lookup {
    uint64_t address;
    uint32_t scope;          /* the innermost; 0 if nothing names it */
    uint64_t function_start; /* then, where its function begins; 0 if that is not known either */
    const char *file;
    int line;
    const struct debug_fault *fault; /* why the answer is poorer than it could be; or NULL */
};

struct lookups {
    struct lookup *items; /* borrowed; in rising order of address */
    size_t count;
    ARRAY(struct scope) scopes;
    GStringChunk *strings; /* borrowed; where the sources of names keep them */
};

/* For the sources of names: the first lookup at or above an address; the end, if there is none. */
struct lookup *lookups_from(const struct lookups *lookups, uint64_t address);

/* A copy of a symbol's name, demangled if it is C++ or Rust. */
const char *lookups_keep_name(struct lookups *lookups, const char *symbol);

/* Makes `scope` the lookup's innermost. */
void lookups_enter(struct lookups *lookups, struct lookup *lookup, struct scope scope);
