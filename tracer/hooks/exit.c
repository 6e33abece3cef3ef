/* The replacements for the functions that end a process without running destructors. */
#include "tracer/join.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
EXPORT void _exit(int status) {
    join_note_exit();
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status) {
    _exit(status);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* These two leave by the C library's own _exit(). */
EXPORT void quick_exit(int status) {
    join_note_exit();
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

EXPORT int daemon(int nochdir, int noclose) {
    join_note_exit();
    return NEXT(daemon)(nochdir, noclose);
}
