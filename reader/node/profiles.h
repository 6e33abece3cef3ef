/* The two kinds of profile, from their parsed JSON. What is wrong with one is a fault on the
 * stream. If `out` is not NULL, records are printed to it. */
#pragma once

#include "reader/capture.h"

#include <jansson.h>
#include <stdio.h>

struct node_reader {
    struct capture *capture;
    struct stream *stream;
    FILE *out;
};

void node_read_cpu(const struct node_reader *reader, const json_t *profile);
void node_read_heap(const struct node_reader *reader, const json_t *profile);
