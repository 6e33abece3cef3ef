/* Makes lookups that pass over a preloaded library find its functions all the same.
 *
 * A library opened with RTLD_DEEPBIND, or dlsym() on the C library's handle, would get the C
 * library's own free(), and each block that it freed would look leaked. So the entries for the
 * replaced functions, in the symbol table of the library that defines them, are pointed here. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* Each gives false if the system forbade changing a table. */
bool redirect_symbols(void);

/* From now on, the lookups of a name that would find `real` find the replacement. */
bool redirect_export(const char *name, const void *real, const void *replacement);
bool redirect_export_back(const char *name, const void *real, const void *replacement);

/* After a run of those two: protects the last table again. */
void redirect_finish(void);

/* Gives what a binary is to call for a name in place of `bound`, or NULL to leave it. */
typedef void *import_chooser(const char *name, const void *bound, void *context);

/* Changes what the loader has filled in for the binary, or would fill in at the first call. */
bool redirect_imports(const struct dl_phdr_info *image, import_chooser *choose, void *context);

/* The same for each word that was made read-only after relocation, with no name. That is where the
 * loader keeps the allocator's functions for itself. */
bool redirect_sealed(const struct dl_phdr_info *image, import_chooser *choose, void *context);
