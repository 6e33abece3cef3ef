/* The one pass: takes a capture's events in order, and writes every aggregate to the store.
 * Its memory follows the live blocks and the sites, never the number of events. */
#pragma once

#include "reader/capture.h"
#include "store/store.h"

struct tally_options {
    int64_t most_snapshots;      /* at least 1 */
    int64_t temporary_threshold; /* allocations that may come between one and its release */
    struct heap_rules rules;
};

struct tally;

MUST_CHECK struct tally *tally_new(const struct tally_options *options, struct store *store);

/* Says which scopes new sites are in, before their events: see scope_numbering_describe(). */
void tally_add_scopes(struct tally *tally, const id_array *list);

/* Every site that the events name is below `site_count`. */
void tally_events(struct tally *tally, const struct event *events, size_t count, size_t site_count);

/* Why the events so far cannot be summed, or NULL. */
const char *tally_overflow(const struct tally *tally);

/* Ends the run, and writes the totals, the timeline and their facts. */
void tally_finish(struct tally *tally, struct capture *capture);

void tally_free(struct tally *tally);
