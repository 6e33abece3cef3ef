/* The steps of paths through Python's objects, and the rules that keep paths few. */
#pragma once

#include "tracer/census/python/objects.h"

/* Texts that are used throughout. */
extern struct common_texts {
    uint32_t item, member, unnamed; /* steps */
    uint32_t storage, buffer;       /* types */
} texts;

void paths_open(void);

/* The step ".name" for a str; or the step of a dict's member, if it is not an identifier. */
uint32_t paths_name(const void *str);

/* The path after one more step from an object of the type `owner`, which is NULL for a frame. A
 * step that repeats goes back to where it was first taken. Step 0 stays at the parent. */
uint32_t paths_below(uint32_t parent, uint32_t step, const struct type *owner);

/* The same for a key of a namespace, which may turn out to be data. */
uint32_t paths_below_key(uint32_t parent, const void *key, const struct type *owner);

/* Notes that a module's variable has the object, which may serve as a key of dicts. */
void paths_note_variable(const void *name, const void *object);

/* The path "parent[NAME]" if the key is such an object; or else 0. */
uint32_t paths_below_variable(uint32_t parent, const void *key);

/* Whether the path's last step is an attribute of that type. */
bool paths_ends_in(uint32_t path, const struct type *owner);

/* Once all code has been met: takes the keys that none of it names out of the paths. */
void paths_hide_data(void);
