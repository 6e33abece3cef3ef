#include "analysis/findings/cause.h"

void cause_merge(struct cause *into, struct cause *from) {
    for (size_t i = 0; i < from->parts.count; i++)
        array_push(&into->parts, from->parts.items[i]);
    for (size_t i = 0; i < from->containers.count; i++)
        array_push(&into->containers, from->containers.items[i]);
    array_free(&from->parts);
    array_free(&from->containers);
}
