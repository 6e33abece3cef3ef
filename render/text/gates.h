/* The outcome of the --fail-on-* flags. */
#pragma once

#include "analysis/leaks/gates.h"
#include "render/json.h"

/* "--fail-on-peak 1.0 MB: FAILED: the peak is 2.0 MB" */
MUST_CHECK char *gate_sentence(const struct gate *gate);

MUST_CHECK json_t *gates_json(const struct gates *gates);
