/* A store as the source of a process's entries. */
#pragma once

#include "model/profile.h"
#include "store/packed.h"
#include "store/plain.h"
#include "store/store.h"

/* A metric as its process states it; the profile's may be a compromise between processes. */
struct stored_metric {
    int64_t id;
    const char *name, *unit; /* interned, so they compare by address */
    enum timeline_kind timeline;
};

struct stored_process {
    struct store *store;        /* shared by all its processes */
    int64_t id;                 /* among them */
    struct packed_table packed; /* the store's layout says which of the two is in use */
    struct plain_table plain;
    ARRAY(struct stored_metric) metrics;
    const struct profile *profile;
    const struct process *process;
    size_t first_census;
    uint32_t stack_base, stack_count; /* of the store's stacks, among the profile's */
    bool has_sites;                   /* they were loaded */
    size_t frame_count; /* of the profile, once this process was in it; reports add their own */
};

/* Moves a store to where processes can share it. The last release closes it. */
MUST_CHECK struct store *stored_share(struct store *store);
void stored_release(struct store *shared);

/* Gives the process the facts and entries of one in a shared store. */
void stored_attach(struct process *process, struct store *shared, size_t id);

/* Appends the epochs as they were recorded, and gives the id of the first. */
int64_t stored_read_epochs(const struct stored_process *stored, epoch_array *epochs);

/* A column that must be from 0 to `most`, or else the store is corrupt. */
int64_t stored_census_figure(struct stmt *query, int column, int64_t most);

static inline struct stored_process *stored_of(const struct process *process) {
    return process->entries.state;
}
