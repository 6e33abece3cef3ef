/* A heap that is known only by what each site held at some moments, as the changes between them. */
#pragma once

#include "reader/capture.h"

struct level {
    struct amount held, stated;
    bool is_listed;
};

struct levels {
    struct capture *capture;
    ARRAY(struct level) by_site;
    id_array listed; /* the sites that hold something, or are stated to */
    int64_t moments;
};

void levels_init(struct levels *levels, struct capture *capture);
void levels_free(struct levels *levels);

/* Adds to what a site holds at the next moment. A site that is not stated holds nothing then. */
void levels_state(struct levels *levels, uint32_t site, struct amount amount);

/* Begins a moment, which is an epoch. Any other events of that epoch come after this. */
void levels_settle(struct levels *levels, int64_t time_ns);
