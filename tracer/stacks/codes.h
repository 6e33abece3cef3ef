/* The functions that an interpreter has registered. They are kept, and written only when a stack
 * has them, so that the capture of a forked child can have them too. */
#pragma once

#include "tracer/format.h"
#include "tracer/tracekit.h"

/* Gives the same code for the same function, or 0 if there is no room. `tag` is the record that
 * will define it. Needs the ring's lock. */
tracekit_code codes_intern(const char *name, const char *file, uint32_t line, enum trace_tag tag);

/* The code's number in the capture, or 0 if it was never registered. Needs the ring's lock. */
uint32_t codes_write(tracekit_code code);

/* In the child of a fork, whose capture has no codes yet. */
void codes_restart(void);
