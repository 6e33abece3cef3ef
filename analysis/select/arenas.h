/* pymalloc's arenas, in a capture that did not trace the objects inside them. An arena is recorded
 * at whichever line needed it first, whatever fills it later, so reports pool them. */
#pragma once

#include "analysis/select/classifier.h"

#define OWNER_ARENAS "(small objects)"

/* Whether all that a site allocates is such arenas. The first call reads the stores. */
bool arenas_has_site(struct classifier *classifier, uint32_t site);
