/* A finding's holder in words, for every surface. The finding must have one, except for advice. */
#pragma once

#include "analysis/findings/findings.h"

/* Without `unicode`, an arrow is "->". */
MUST_CHECK char *holder_path(const struct holder *holder, bool unicode);

/* "a list, 96 → 1,200 items" */
MUST_CHECK char *holder_growth(const struct holder *holder, bool unicode);

/* "1,200 str (4.0 MB), 40 dict (9.3 kB)"; "" if no type is known. */
MUST_CHECK char *holder_types(const struct holder *holder);

/* What to change, where no keeping line says it; or "". */
const char *holder_advice(const struct finding *finding);
