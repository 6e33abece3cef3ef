/* Lets the census go on after it has read memory that is not there. For the copy only. */
#pragma once

#include <stdbool.h>

void guard_install(void);

/* False if a fault ended the work. Calls may nest. */
bool guard_run(void (*work)(void *), void *argument);
