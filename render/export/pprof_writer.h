/* A gzipped pprof profile, written a part at a time so that it is never whole in memory. The same
 * calls always give the same bytes. */
#pragma once

#include "model/catalog.h"
#include "reader/pprof/profile.pb-c.h"

#include <stdio.h>
#include <zlib.h>

struct pprof_function {
    uint32_t name, file;
};

struct pprof_location {
    uint32_t function, mapping;
    int32_t line;
};

struct pprof_writer {
    FILE *out;
    z_stream gzip;
    ARRAY(uint8_t) pending;
    const struct catalog *catalog;
    struct names strings;
    TABLE(uint32_t) mappings; /* their files */
    TABLE(struct pprof_function) functions;
    TABLE(struct pprof_location) locations;
    id_array by_frame; /* location ids */
};

/* Frames with no binary of their own belong to `program`. */
void pprof_writer_open(struct pprof_writer *writer, const struct catalog *catalog,
                       const char *program, FILE *out);

/* The index of a string, and the id of a frame's location; each is added if it is new. */
uint32_t pprof_writer_string(struct pprof_writer *writer, const char *text);
uint32_t pprof_writer_location(struct pprof_writer *writer, uint32_t frame);

/* Messages that follow each other merge, so `part` may have any of a profile's fields. */
void pprof_writer_add(struct pprof_writer *writer, const Pprof__Profile *part);

/* Writes the tables, and releases everything. */
void pprof_writer_close(struct pprof_writer *writer);
