/* Independent jobs, spread over the processors. */
#pragma once

#include <pthread.h>
#include <stddef.h>

/* Runs job(context, 0) to job(context, count - 1), starting them in that order, and waits. */
void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context);

/* Starts a thread. Like running out of memory, failing to ends the program with a message. */
pthread_t parallel_start(void *(*run)(void *data), void *data);
