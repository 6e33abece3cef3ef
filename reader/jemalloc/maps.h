/* The copy of /proc/PID/maps that ends a dump. */
#pragma once

#include "reader/capture.h"

struct maps {
    char *program; /* the first file with code in it */
    uint64_t program_start, vdso_start;
};

/* Adds a mapping of code to the capture's images. False if the line is no mapping. */
bool maps_take(struct maps *maps, struct capture *capture, const char *line);

/* Adds the facts that tell one process from another, and releases `maps`. */
void maps_finish(struct maps *maps, struct capture *capture);
