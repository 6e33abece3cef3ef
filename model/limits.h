/* The largest input that is read. Past one of these a capture is refused from that point on.
 * docs/formats.md lists them. */
#pragma once

#include <stdint.h>

#define LIMIT_STRING_BYTES (1 << 20)         /* a name or a path in a binary format */
#define LIMIT_BLOB_BYTES (16 << 20)          /* a line of text, a line table or another record */
#define LIMIT_TEXT_BYTES (1 << 30)           /* all names and line tables together */
#define LIMIT_ROW_TEXT_BYTES (1U << 31)      /* the same, counting a name again for each use */
#define LIMIT_STACK_DEPTH (1 << 20)          /* frames in one stack */
#define LIMIT_INLINED_FRAMES 1024            /* frames at one code address */
#define LIMIT_SAMPLE_LABELS 1024             /* labels on one sample */
#define LIMIT_PPROF_BYTES (1 << 30)          /* a pprof profile, decompressed: it is held whole */
#define LIMIT_JSON_BYTES (256 << 20)         /* a Node profile, likewise */
#define LIMIT_METRIC_SUM (INT64_C(1) << 62)  /* the magnitudes of one metric's samples together */
#define LIMIT_ROWS (1 << 25)                 /* frames, stack nodes or sites: each of them */
#define LIMIT_THREADS (1 << 20)              /* threads */
#define LIMIT_CENSUSES (1 << 20)             /* in one process */
#define LIMIT_PATH_STEPS 256                 /* of a reference path; the last has what is further */
#define LIMIT_METRICS 64                     /* sample types */
#define LIMIT_BLOCK_BYTES (INT64_C(1) << 48) /* one allocation: all of a 64-bit address space */
#define LIMIT_TIME_NS (INT64_C(1) << 62)
#define LIMIT_PADDING_BYTES (INT64_C(1) << 32) /* zeros beyond the size of the data before them */
#define LIMIT_WRAPPERS 3                       /* layers of compression */
#define LIMIT_EXPANSION 40000 /* times the file's size; more than any one layer can give */
