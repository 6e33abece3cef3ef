/* Words what the recorder missed, and how to record it. */
#pragma once

#include "tracer/collector/gaps.h"

MUST_CHECK gap_describer gap_describe;
