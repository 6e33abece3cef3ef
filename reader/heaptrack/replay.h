/* Turns a heaptrack file's records into a capture's tables and events. */
#pragma once

#include "reader/heaptrack/record.h"

/* Stops at the end, or with a fault on the stream. */
void heaptrack_replay(struct heaptrack_decoder *decoder, struct capture *capture);
