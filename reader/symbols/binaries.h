/* The binaries that captures name, and what has been learnt from them. Captures that share one of
 * these open a binary once, and look each address in it up once. Any thread may use it. */
#pragma once

#include "reader/symbols/lookup.h"
#include "reader/symbols/options.h"

/* An open binary holds its decompressed debug information and a descriptor or two. A closed one
 * keeps its answers, and is opened again only for a new address. */
enum { BINARIES_KEPT_OPEN = 16 };

MUST_CHECK struct binaries *binaries_new(size_t most_kept_open);
void binaries_free(struct binaries *binaries); /* takes NULL */

/* Answers the lookups. Their strings and faults last as long as `binaries`; their scopes are the
 * caller's to free. Every call must have the same options. */
void binaries_look_up(struct binaries *binaries, const char *path,
                      const struct symbol_options *options, struct lookups *lookups);
