/* A progress bar on standard error, for reads that take long enough to need one. */
#pragma once

#include "aggregate/open.h"

struct progress_bar {
    struct loading_observer observer;
    bool shown;
};

/* NULL if standard error is not a terminal. */
const struct loading_observer *progress_bar_start(struct progress_bar *bar);
void progress_bar_erase(struct progress_bar *bar);
