/* The replacements for the functions that change which binaries there are, or where. */
#pragma once

/* For each block that the loader frees. That is how an unloaded binary is noticed while the loader
 * still has its lock, and so before another can be loaded at the same addresses. */
void libraries_note_loader_free(const void *block);
