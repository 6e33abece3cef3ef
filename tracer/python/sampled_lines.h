/* As python_step(), for a position that may be anything at all. It calls nothing of the
 * interpreter's, and reads only through peek(). */
#pragma once

#include "tracer/python/lines.h"

/* False unless that is an instruction of a code object that is alive. */
bool python_sampled_step(struct python_position at, struct step *step);
