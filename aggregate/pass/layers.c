#include "aggregate/pass/layers.h"

static void put(struct layers *layers, uint32_t *top, struct layer layer) {
    if (!layers->spare) {
        array_push(&layers->all, (struct layer){0});
        layers->spare = (uint32_t)layers->all.count;
    }
    struct layer *slot = &layers->all.items[layers->spare - 1];
    layer.below = *top;
    *top = layers->spare;
    layers->spare = slot->below;
    *slot = layer;
}

/* Takes at most `wanted` from the top layer, of which there must be one. */
static struct layer take(struct layers *layers, uint32_t *top, int64_t wanted) {
    uint32_t index = *top;
    struct layer *layer = &layers->all.items[index - 1], taken = *layer;
    taken.size = MIN(wanted, layer->size);
    layer->size -= taken.size;
    if (!layer->size) {
        *top = layer->below;
        layer->below = layers->spare;
        layers->spare = index;
    }
    return taken;
}

void layers_change(struct layers *layers, uint32_t site, uint32_t now, struct amount change,
                   layer_visitor *visit, void *context) {
    if (site >= layers->by_site.count)
        array_resize(&layers->by_site, (size_t)site + 1);
    struct piles *piles = &layers->by_site.items[site];
    if (change.value > 0)
        put(layers, &piles->bytes, (struct layer){change.value, .born = now});
    if (change.count > 0)
        put(layers, &piles->blocks, (struct layer){change.count, .born = now});
    while (change.value < 0 && piles->bytes) {
        struct layer taken = take(layers, &piles->bytes, -change.value);
        change.value += taken.size;
        visit(context, site, taken.born, (struct amount){.value = taken.size});
    }
    while (change.count < 0 && piles->blocks) {
        struct layer taken = take(layers, &piles->blocks, -change.count);
        change.count += taken.size;
        visit(context, site, taken.born, (struct amount){.count = taken.size});
    }
}

void layers_drain(struct layers *layers, layer_visitor *visit, void *context) {
    for (uint32_t site = 0; site < layers->by_site.count; site++)
        layers_change(layers, site, 0, (struct amount){-INT64_MAX, -INT64_MAX}, visit, context);
}

void layers_free(struct layers *layers) {
    array_free(&layers->all);
    array_free(&layers->by_site);
}
