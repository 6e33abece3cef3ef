#include "analysis/findings/places.h"

const char *const keeping_names[KEEPINGS] = {
    [KEEPING_NONE] = "none",   [KEEPING_RESIZES] = "resizes", [KEEPING_CHUNKS] = "chunks",
    [KEEPING_NODES] = "nodes", [KEEPING_LINKS] = "links",     [KEEPING_CENSUS] = "census"};

struct finding_place *places_find(const place_array *places, uint32_t frame) {
    for (size_t i = 0; i < places->count; i++)
        if (places->items[i].frame == frame)
            return &places->items[i];
    return NULL;
}

void places_add(place_array *places, struct finding_place place) {
    struct finding_place *known = places_find(places, place.frame);
    if (known) {
        amount_add(&known->gained, place.gained);
        known->may_refill = known->may_refill && place.may_refill;
        known->is_bystander = known->is_bystander && place.is_bystander;
    } else {
        array_push(places, place);
    }
}
