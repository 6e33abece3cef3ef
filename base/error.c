#include "base/error.h"

#include <errno.h>

void error_format(struct error *err, const char *format, ...) {
    struct error worded; /* an argument may be the message that this one replaces */
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(worded.message, sizeof worded.message, format, arguments);
    va_end(arguments);
    *err = worded;
}

void error_format_errno(struct error *err, const char *path, const char *action) {
    error_format(err, "%s: %s: %s", path, action, g_strerror(errno));
}
