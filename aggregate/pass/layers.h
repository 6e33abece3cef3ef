/* When a site got what it holds, in a heap that has no blocks. A fall takes the newest first. */
#pragma once

#include "base/array.h"
#include "model/amount.h"

struct layer {
    int64_t size;
    uint32_t born, below; /* the second is an index plus 1, or 0 */
};

/* Bytes and blocks need not move the same way, so each has its own pile. */
struct piles {
    uint32_t bytes, blocks;
};

struct layers {
    ARRAY(struct layer) all;
    ARRAY(struct piles) by_site;
    uint32_t spare; /* a pile of those that are not in use */
};

typedef void layer_visitor(void *context, uint32_t site, uint32_t born, struct amount amount);

/* Visits what a fall takes away. */
void layers_change(struct layers *layers, uint32_t site, uint32_t now, struct amount change,
                   layer_visitor *visit, void *context);

/* Visits and removes all that is left. */
void layers_drain(struct layers *layers, layer_visitor *visit, void *context);

void layers_free(struct layers *layers);
