/* Finds the program to record and the library to preload, and checks that they go together. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* As a shell reports these failures. */
enum { PROGRAM_CANNOT_RUN = 126, PROGRAM_NOT_FOUND = 127 };

/* The file that the name stands for, searched for as execvp() does; or NULL. */
MUST_CHECK char *program_find(const char *name, struct error *err);

/* Beside this executable, or in ../lib/tracekit from it; or NULL. */
MUST_CHECK char *program_find_library(struct error *err);

/* False if the loader is sure to leave the library out of the program. */
MUST_CHECK bool program_accepts(const char *path, const char *library, struct error *err);

/* The same for the program that a process is running. */
MUST_CHECK bool program_accepts_running(pid_t pid, const char *library, struct error *err);
