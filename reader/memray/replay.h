/* Turns memray's records into events: follows each thread's stack and finds each event's site. */
#pragma once

#include "reader/memray/record.h"

/* Reads every record after the header, and records how the capture ended. */
void memray_replay(struct memray_decoder *decoder, struct capture *capture);
