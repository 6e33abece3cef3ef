/* Independent jobs, spread over the processors. */
#pragma once

#include <stddef.h>

/* Runs job(context, 0) to job(context, count - 1), starting them in that order, and waits. */
void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context);
