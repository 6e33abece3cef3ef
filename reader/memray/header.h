/* The header of a memray capture. */
#pragma once

#include "reader/capture.h"

enum { MEMRAY_OLDEST = 6, MEMRAY_NEWEST = 13 };

struct memray_header {
    int32_t version;
    uint32_t python_version; /* 0xMMmmppLS; 0 before format 12 */
    bool native, aggregated, tracks_objects;
    /* These three are rewritten at a clean end, and mean nothing without one. */
    uint64_t event_count, frame_count;
    int64_t end_ms;
    int64_t start_ms;
    uint64_t main_thread, skipped_frames;
};

bool memray_header_matches(const uint8_t *bytes, size_t size);

/* Fills *header, and adds what it says about the run to *facts. */
MUST_CHECK bool memray_header_read(struct stream *stream, struct memray_header *header,
                                   fact_list *facts, struct error *err);
