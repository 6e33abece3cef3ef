/* What a finding says of the path that keeps its memory. It is plain data. */
#pragma once

#include "base/array.h"
#include "model/amount.h"

enum holder_kind {
    HOLDER_NONE,      /* no census shows one */
    HOLDER_CONTAINER, /* it gains items */
    HOLDER_CHAIN,     /* it gains objects at its own step, as a linked list does */
    HOLDER_BUFFER,    /* it gains bytes, and no objects */
    HOLDER_LOST,
    HOLDER_CYCLES,
    HOLDER_KINDS
};
extern const char *const holder_kind_names[HOLDER_KINDS];

struct holder_type {
    char *name;
    struct amount amount;
};

/* The figures are of one process. */
struct holder {
    enum holder_kind kind;
    char *path;      /* "service.AUDIT[*]" */
    uint32_t step;   /* the frame that the path ends with */
    char *container; /* its type, or that of a chain's links; "" if that is unknown */
    int64_t containers;
    struct amount first, last;       /* by those censuses: its items, and all the bytes below it */
    ARRAY(struct holder_type) types; /* of what it holds, the largest first; none if native */
    bool is_partial;                 /* a good part of the growth is elsewhere */
    bool is_reused;                  /* it is Python's free lists */
    bool tells_lost;                 /* its census would have known if it were lost */
};

struct censuses;
struct hold;

/* `parts` are those for which the hold was found. */
MUST_CHECK struct holder holder_describe(const struct censuses *censuses, const struct hold *hold,
                                         const id_array *parts);
void holder_free(struct holder *holder);
