/* Containers that grow, known by their storage. The line that stores into a list, a vector or a
 * hash table is the one that enlarges it: it frees one block after another, each larger than the
 * last. */
#pragma once

#include "analysis/findings/places.h"
#include "analysis/findings/routes.h"
#include "analysis/findings/trend.h"
#include "analysis/leaks/leak_lines.h"

/* A block that was larger than any that its line had freed before. */
struct outgrown {
    int64_t bytes, total_bytes; /* the mean and the sum of those with its site and lifetime */
    int64_t born, died;         /* epochs */
};

/* From the surest down. */
enum container_rank {
    CONTAINER_OWN,     /* the line itself stores into it */
    CONTAINER_LIBRARY, /* a library does, perhaps only to keep track of what the program holds */
    CONTAINER_COPIED,  /* it is made anew all the time, and may be a copy of the one that keeps */
    CONTAINER_NODES,   /* it gains nodes, and may itself be part of what is kept */
};

struct container {
    uint32_t line, site;
    enum keeping evidence;
    enum container_rank rank;
    struct amount storage;
    struct route route;
    struct outgrown last, before; /* if it resizes */
    bool outlived;                /* a larger block took the place of `last` */
    bool was_rebuilt;             /* at one size, as a table is that also loses entries */
    const struct trend *chunks;   /* if it gains those; borrowed */
};

typedef ARRAY(struct container) container_array;

/* What a site held at the end of a run, or for long and up to its shutdown. */
struct holding {
    struct amount amount;
    int64_t free_listed_bytes; /* of that, in blocks of the sizes that Python keeps in free lists */
    int64_t object_bytes;      /* the least mean size of the blocks of any one lifetime */
};

/* Appends those that a process resizes. The same reading of its lifetimes fills `held`, by site. */
void containers_find(container_array *containers, const struct leak_lines *leak_lines,
                     const struct process *process, struct range ticks, struct holding *held);

/* Whether it was resized as often and as lately as holding that trend's objects would take. */
bool container_keeps_up(const struct container *container, const struct trend *trend,
                        const struct curves *curves, const struct process *process);

/* How many chunks of a Python deque the site holds, alone or among the items that fill them. */
int64_t site_chunks(const struct leak_lines *leak_lines, uint32_t site, struct holding held);

/* Whether the site allocates inside a tree or a linked list of C++'s or Rust's library. */
bool site_adds_nodes(const struct leak_lines *leak_lines, uint32_t site);

/* Whether the user's line allocates there itself, or a library does for it. */
enum container_rank site_rank(const struct leak_lines *leak_lines, uint32_t site);

/* For a site that is known to be a container's. */
MUST_CHECK struct container container_at(const struct leak_lines *leak_lines, uint32_t site,
                                         enum keeping evidence, struct amount storage);
