/* The objects that Python's collector tracks, but no named root has reached.
 *
 * As in the collector, their references to each other are taken from their counts. What then has a
 * count is kept by C code; what that does not lead to either is garbage. */
#pragma once

#include "tracer/census/python/objects.h"

/* After the walk from the named roots. */
void tracked_count(const void *interpreter);

bool tracked_is_unreached(const void *object);

/* For an unreached one: whether anything but another such refers to it. */
bool tracked_has_other_references(const void *object);

/* Reaches those that a binary's variable points to, under its name. */
void tracked_reach_from_variables(const struct mappings *mappings);

/* Reaches those that have other references, or all that are left. */
void tracked_reach_kept(uint32_t path);
void tracked_reach_rest(uint32_t path);
