/* The `gates` of a report. */
#pragma once

#include "analysis/leaks/gates.h"
#include "render/json.h"

MUST_CHECK json_t *gates_json(const struct gates *gates);
