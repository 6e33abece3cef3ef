#include "tracer/process.h"

struct process process;
