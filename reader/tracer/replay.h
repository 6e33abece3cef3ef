/* Turns the records of a `tracekit record` capture into events. */
#pragma once

#include "reader/tracer/record.h"

void tracer_replay(struct tracer_decoder *decoder, struct capture *capture);
