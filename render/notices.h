/* What a reader of any report must know about its captures: that one is incomplete, and why,
 * or that the baseline was recorded in another way. */
#pragma once

#include "model/profile.h"

/* Each begins with the file's name. `baseline` may be NULL. Release the list with g_strfreev(). */
MUST_CHECK char **notices_list(const struct profile *profile, const struct profile *baseline);

/* The same words for one capture that has not been loaded; NULL if it is complete. */
MUST_CHECK char *notices_ending(const char *path, enum ending ending, const fact_list *facts);

/* Whether it has no end mark, and counts as complete only because its parent is. */
bool notices_end_is_assumed(const struct process *process);

/* "complete"; or why it is not, or may not be. */
MUST_CHECK char *notices_state(const struct process *process);

/* That captures of its workers lie beside it and were not read; NULL if there are none. */
MUST_CHECK char *notices_unread(const struct process *process);
