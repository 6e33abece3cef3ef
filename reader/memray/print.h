/* memray's records as lines of text, for `parse`. */
#pragma once

#include "reader/memray/record.h"

#include <stdio.h>

/* Prints the header and every record after it, and records how the capture ended. */
void memray_print(struct memray_decoder *decoder, struct capture *capture, FILE *out);
