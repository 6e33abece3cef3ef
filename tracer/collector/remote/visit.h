/* Has a running process call the recorder's library, from a thread at a safe point. */
#pragma once

#include "base/error.h"
#include "tracer/transport/remote.h"

#include <stdint.h>
#include <sys/types.h>

struct visit {
    pid_t pid;
    enum remote_request request;
    int control_id;
    const char *library;       /* to load first; or NULL, if the process has it */
    uint64_t *entry;           /* or NULL: keeps which copy of the library it is, between visits */
    int64_t patience_ns;       /* for a safe point */
    void (*meanwhile)(void *); /* is called during any wait */
    void *context;
    uint64_t *mask; /* or NULL: gets the signals that the thread blocks, before it calls */
};

/* True if the library has done it. */
MUST_CHECK bool visit_run(const struct visit *visit, struct error *err);

/* Whether the process is running, and has the library loaded. */
bool visit_finds_library(pid_t pid);
