/* The names that the program's code uses for globals and attributes. A key of a namespace that is
 * not among them was made from data, and must stay out of the capture. Callers hold the GIL. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* For each code object that is freed, such as a module's own, and each that a census meets. */
void python_names_note(const void *code);

/* Takes a str's hash. */
bool python_names_has(uint64_t hash);
