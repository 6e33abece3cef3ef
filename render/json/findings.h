/* A finding as JSON. */
#pragma once

#include "render/json.h"
#include "render/leaks.h"

/* `sources` may be NULL, and then no line's text is given. */
MUST_CHECK json_t *finding_json(const struct leak_report *report, const struct finding *finding,
                                struct sources *sources);

/* The lines that allocated the lost blocks. */
MUST_CHECK json_t *lost_lines_json(const struct leak_report *report);
