/* A store as the source of a process's entries. */
#pragma once

#include "model/profile.h"
#include "store/packed.h"
#include "store/store.h"

struct stored_process {
    struct store store;
    struct packed_table packed;
};

/* Gives the process its facts and entries. It takes the store over, and frees the result. */
struct stored_process *stored_attach(struct process *process, struct store *store);

static inline struct stored_process *stored_of(const struct process *process) {
    return process->entries.state;
}
