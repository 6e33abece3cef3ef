/* What became of a baseline's findings, as JSON. */
#pragma once

#include "analysis/leaks/outcome.h"
#include "render/json.h"

/* `catalog` is the later run's. */
MUST_CHECK json_t *outcome_json(const struct outcome *outcome, const struct catalog *catalog);

/* [{"before": FRAME, "after": FRAME}] */
MUST_CHECK json_t *renames_json(const rename_array *renames, const struct catalog *catalog);
