/* A census in JSON. */
#pragma once

#include "render/json.h"

MUST_CHECK json_t *census_json(const struct process *process, size_t index);
