/* The heap dumps of one process. */
#pragma once

#include "model/profile.h"

struct dump {
    const struct process *process;
    int64_t time_ns; /* when it was taken, since 1970; or on a made-up clock */
};

struct chain {
    ARRAY(struct dump) dumps; /* the earliest first */
    int64_t start_ns;         /* 0 if the clock is made up, with a second between dumps */
};

typedef ARRAY(struct chain) chain_array;
