/* The coroutines that are roots, as running functions are. The way to them through an event loop
 * says nothing, and differs from one moment to the next. */
#pragma once

#include "tracer/census/python/work.h"

typedef bool code_test(const void *code);

/* Reserves the unfinished coroutines of each function that passes the test and has only a few; many
 * may themselves be what leaks. Those of the function that was first called come first. */
void coroutines_reserve(struct queue *found, code_test *is_wanted);
