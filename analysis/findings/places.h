/* The lines that a finding names: those that allocate its memory, and those that keep it. */
#pragma once

#include "base/array.h"
#include "model/amount.h"

/* Why a line is thought to keep a finding's memory. Only a census measures that. */
enum keeping {
    KEEPING_NONE,    /* the place is one that allocates */
    KEEPING_RESIZES, /* it enlarges one block again and again, as storing into a list does */
    KEEPING_CHUNKS,  /* it adds one block for many objects, as storing into a deque does */
    KEEPING_NODES,   /* it adds a node for each object, as storing into a std::map does */
    KEEPING_LINKS,   /* it made the links of the chain that a census found */
    KEEPING_CENSUS,  /* it allocated the storage of the holder that a census found */
    KEEPINGS
};
extern const char *const keeping_names[KEEPINGS];

struct finding_place {
    uint32_t frame, site;  /* a leak line's frame, and the site there that counts most */
    enum keeping evidence; /* of one that keeps; the rest is of one that allocates */
    uint32_t caller;       /* the user's own frame that calls it at that site; or FRAME_NONE */
    struct amount gained;  /* by the finding's sites at that line, since start-up */
    bool may_refill;       /* its blocks are of the sizes that Python keeps in free lists */
    bool is_bystander;     /* that, and it is far from the lines that a census bears out */
};

typedef ARRAY(struct finding_place) place_array;

/* Adds to the place that has its frame, if there is one. */
void places_add(place_array *places, struct finding_place place);

/* NULL if no place has that frame. */
struct finding_place *places_find(const place_array *places, uint32_t frame);
