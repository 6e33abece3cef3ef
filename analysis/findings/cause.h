/* The parts that have one cause, with the containers that may keep them. */
#pragma once

#include "analysis/findings/parts.h"

struct cause {
    id_array parts;      /* the one that most likely made what is kept comes first */
    id_array containers; /* the likeliest first */
};

typedef ARRAY(struct cause) cause_array;

/* Leaves `from` empty. */
void cause_merge(struct cause *into, struct cause *from);
