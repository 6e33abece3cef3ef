/* What a decoder provides. A new format is one decoder and one row in detect.c. */
#pragma once

#include "reader/capture.h"

#include <stdio.h>

enum { FORMAT_DETECTION_BYTES = 1 << 16 }; /* the most that `matches` is shown */

struct format {
    const char *name;
    struct heap_rules rules;

    /* Decides by the first bytes of the decompressed content, never by the file's name. */
    bool (*matches)(const uint8_t *bytes, size_t size);

    /* False only if nothing could be read. A fault further in is recorded in the capture. */
    bool (*read)(struct stream *stream, struct capture *capture, struct error *err);

    /* Prints each record as a line. It fails, or records a fault, as `read` does. */
    bool (*print)(struct stream *stream, struct capture *capture, FILE *out, struct error *err);
};

/* Reads the whole stream into the capture, and adds the facts that all formats have. */
MUST_CHECK bool format_read(const struct format *format, struct stream *stream,
                            struct capture *capture, struct error *err);

/* A `print` for a format whose decoder prints as it reads, if `out` is not NULL. Events are
 * dropped. */
typedef bool format_decoder(struct stream *stream, struct capture *capture, FILE *out,
                            struct error *err);
MUST_CHECK bool format_print_by_decoding(format_decoder *decode, struct stream *stream,
                                         struct capture *capture, FILE *out, struct error *err);
