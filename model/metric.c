#include "model/metric.h"

const char *const timeline_kind_names[TIMELINE_KINDS] = {
    [TIMELINE_NONE] = "none", [TIMELINE_HEAP] = "heap", [TIMELINE_SAMPLES] = "samples"};
