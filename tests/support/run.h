/* A made-up run: events in, and through a packed store to a plain one and its profile. */
#pragma once

#include "aggregate/pass/tally.h"
#include "analysis/select/selection.h"

#define ALLOCATE(address_, size_, site_)                                                           \
    ((struct event){                                                                               \
        .kind = EVENT_ALLOCATE, .address = (address_), .size = (size_), .site = (site_)})
#define FREE(address_) ((struct event){.kind = EVENT_FREE, .address = (address_)})
#define MAP(address_, size_, site_)                                                                \
    ((struct event){.kind = EVENT_MAP, .address = (address_), .size = (size_), .site = (site_)})
#define UNMAP(address_, size_)                                                                     \
    ((struct event){.kind = EVENT_UNMAP, .address = (address_), .size = (size_)})
#define THREAD(thread_) ((struct event){.kind = EVENT_THREAD, .thread = (thread_)})
#define SNAPSHOT ((struct event){.kind = EVENT_SNAPSHOT})

enum { RUN_SITES = 5 };

struct run {
    struct profile profile;
    struct sql *sql;
};

/* Site N's stack is the one frame "fN". Snapshots get times 10 ms apart. */
void run_events(struct run *run, const struct tally_options *options, const struct event *events,
                size_t count);

typedef struct context context_maker(struct capture *capture, uint32_t site);

/* The same, with any number of sites, each made when an allocation first names it or a later one.
 */
void run_in_contexts(struct run *run, const struct tally_options *options,
                     const struct event *events, size_t count, context_maker *make_context);

#define RUN(run, ...)                                                                              \
    run_events(run, &(struct tally_options){.most_snapshots = 100, .temporary_threshold = 1},      \
               (struct event[]){__VA_ARGS__}, G_N_ELEMENTS(((struct event[]){__VA_ARGS__})))
