/* Follows the references that Python knows of, breadth first, and names them. */
#pragma once

#include "tracer/census/python/paths.h"
#include "tracer/census/python/work.h"

/* The objects met that have a part which C code laid out. What that points to, they own. */
extern struct queue walk_opaque_objects;

bool walk_has_seen(const void *object);

/* Gives an object its path and a turn in walk_drain(), unless it is NULL or has been seen. */
void walk_reach(const void *object, uint32_t path);

/* Keeps walk_reach() from an object that has a better path to come. False if it has been seen. */
bool walk_reserve(const void *object);

/* As walk_reach(), for an object that was reserved. */
void walk_release(const void *object, uint32_t path);

/* Reserves a module with its namespace, and the classes and functions that it defines. */
bool walk_reserve_module(const void *module);

/* Reaches the variables of a frame. Gives the address after them, where its value stack begins. */
const void *walk_frame(const void *frame, uint32_t path);

const void *frame_code(const void *frame);

/* Of a generator or a coroutine; NULL once it has finished. */
const void *generator_frame(const void *generator);

void walk_drain(void);

/* Makes roots of the classes that only their instances have led to. False if there were none. */
bool walk_classes(void);
