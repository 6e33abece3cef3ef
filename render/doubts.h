/* A doubt in words. */
#pragma once

#include "analysis/leaks/gates.h"

/* For programs to go by, such as "unread-workers"; NULL for DOUBT_NONE. */
const char *doubt_name(struct doubt doubt);

/* The reason alone; "" for DOUBT_NONE. */
MUST_CHECK char *doubt_reason(struct doubt doubt);

/* "REASON; REMEDY", to follow "cannot judge, as"; NULL for DOUBT_NONE. */
MUST_CHECK char *doubt_sentence(struct doubt doubt);

/* The same for a gate's doubt, saying so if it is about the baseline. */
MUST_CHECK char *doubt_of_gate(const struct gate *gate);
