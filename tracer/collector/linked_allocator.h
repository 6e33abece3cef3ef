/* Tells whether an allocator is linked into an executable. Calls to it pass no table that the
 * recorder could change, so its blocks go unseen. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Of the program that the process runs now. */
bool linked_allocator_is_in(pid_t pid);
