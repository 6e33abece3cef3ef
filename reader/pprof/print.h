/* A profile's fields as lines of text, in the file's order and with its own ids and indexes. */
#pragma once

#include "reader/capture.h"

#include <stdio.h>

void pprof_print(struct stream *stream, struct capture *capture, FILE *out);
