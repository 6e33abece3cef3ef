/* One or more stores, loaded as one model. Nothing from here on knows a capture's format.
 *
 * Frames, stacks and sites are in memory. Values by site stay in the stores, and are read as a
 * selection needs them. */
#pragma once

#include "model/allocator.h"
#include "model/catalog.h"
#include "model/entries.h"
#include "model/epoch.h"
#include "model/facts.h"
#include "model/metric.h"
#include "model/site.h"

struct process_metric {
    const char *name; /* interned, so it compares by address */
    int64_t store_id;
};

struct process {
    struct entry_source entries;
    bool was_store; /* the file is a store, and not a capture */
    char *file;     /* as the user named it */
    char *path;     /* the same, or STORE/CAPTURE for one of several processes in a store */
    const fact_list *facts;
    enum ending ending;
    int64_t pid, peak_bytes, leaked_bytes;
    int64_t offset_ns, duration_ns; /* on the profile's clock */
    bool traces_heap;               /* it has the heap's changes by site and epoch */
    bool states_heap;   /* those come from what it held at snapshots, and not from its blocks */
    bool is_fork_child; /* of another process in the profile */
    bool is_live;       /* it has no end yet, and the caller saw that it is still being written */
    int64_t unread_children; /* captures of its forks that the caller saw, and left out */
    ARRAY(struct process_metric) metrics;
    uint32_t first_site, site_count;
    epoch_array epochs;
    census_array censuses;
    size_t first_tick;
    ARRAY(size_t) end_ticks; /* the tick that each epoch ends with */
};

struct profile_thread {
    uint32_t process, name;
    uint64_t id; /* 0 if the format has no threads */
};

struct profile {
    ARRAY(struct process *) processes;
    GHashTable *has_store_by_hash; /* of each capture: whether it was given as a store */
    int64_t magnitude;             /* a bound on any sum over the processes */
    struct catalog catalog;
    ARRAY(struct profile_thread) threads;
    ARRAY(struct label) labels;
    ARRAY(struct context) contexts;
    ARRAY(struct site) sites;
    ARRAY(struct metric) metrics;
    /* The processes' epochs on one clock: every end of an epoch ends a tick. With one process,
     * ticks are its epochs; with several, a tick's figures are sums, and its peak is an upper
     * bound. */
    epoch_array ticks;
    size_t peak_tick, rss_peak_tick;
    int64_t peak_bytes, leaked_bytes;
};

void profile_init(struct profile *profile);
void profile_free(struct profile *profile);

/* A forked child's capture is named after its parent's, as NAME.PID. NULL for any other name. */
MUST_CHECK char *profile_parent_name(const char *name);

/* NULL if no process has it. */
const struct metric *profile_metric(const struct profile *profile, const char *name);
const struct metric *profile_default_metric(const struct profile *profile);

/* Whether its values can be negative. Its total is then net, and a share of that would mislead. */
bool profile_is_signed(const struct profile *profile, const struct metric *metric);

/* Whether any process has the heap's changes by site and epoch. */
bool profile_traces_heap(const struct profile *profile);

/* The metric's id in that process's store, or -1. */
int64_t process_metric_id(const struct process *process, const struct metric *metric);

/* Replaces the content of *rows with those of one of the process's censuses. It adds the types to
 * `names`. A store that fails gives no more rows, which profile_check() reports. */
void census_read(const struct process *process, size_t index, struct names *names,
                 census_rows *rows);

/* The worst ending among the processes. */
enum ending profile_ending(const struct profile *profile);

bool profile_is_live(const struct profile *profile);

/* Whether its times are real, so that a rate means something. */
bool profile_has_real_clock(const struct profile *profile);

int64_t profile_duration_ns(const struct profile *profile);

/* Whether reading the stores has gone well so far. */
MUST_CHECK bool profile_check(const struct profile *profile, struct error *err);

static inline const struct context *profile_context(const struct profile *profile, uint32_t site) {
    return &profile->contexts.items[profile->sites.items[site].context];
}

/* Whether the site is a reference path's, which has no part in the heap's own metrics. */
static inline bool profile_is_path(const struct profile *profile, size_t site) {
    return census_is_path(&profile->catalog, profile->sites.items[site].stack);
}

static inline const char *profile_name(const struct profile *profile, uint32_t name) {
    return names_text(&profile->catalog.names, name);
}

/* "0x2 (loader)", with the process in front if there are several. */
MUST_CHECK char *profile_thread_label(const struct profile *profile, uint32_t thread);
