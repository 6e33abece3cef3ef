/* Failure messages. The function that finds a fault words it; callers only pass it up. */
#pragma once

#include "base/compiler.h"

struct error {
    char message[1024];
};

void error_format(struct error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline bool error_result(void) {
    return false;
}

/* Fills *err and gives false, so that `return error_set(...)` ends a failing function. */
#define error_set(err, ...) (error_format(err, __VA_ARGS__), error_result())

/* Writes "PATH: ACTION: REASON", the reason being errno's. */
void error_format_errno(struct error *err, const char *path, const char *action);
#define error_errno(err, path, action) (error_format_errno(err, path, action), error_result())
