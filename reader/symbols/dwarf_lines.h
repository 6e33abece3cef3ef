/* A unit's DWARF line table (versions 2 to 5), run for addresses that are known beforehand.
 *
 * libdw builds and sorts the whole table even to name one file. After link-time optimisation an
 * interpreter is a single unit of a million rows, and that doubles the memory of a report.
 * docs/performance.md has the figures. */
#pragma once

#include "reader/symbols/lookup.h"

#include <elfutils/libdw.h>

struct section {
    const uint8_t *at, *end;
};

struct line_sections {
    struct section lines, line_strings, strings;
};

struct line_file {
    const char *name;
    uint64_t folder;
    const char *path; /* once it has been asked for; belongs to the lookups */
};

typedef ARRAY(struct line_file) line_files;

struct line_table {
    struct lookups *lookups;
    const char *unit_folder;
    line_files folders, files;
    struct section program; /* empty if the header is unusable */
    const uint8_t *operand_counts;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
};

struct line_row {
    uint64_t address, file, line;
};

/* The registers of the line program. */
struct line_state {
    struct line_row row, last;
    bool in_sequence; /* `last` is a row */
    bool dropped;     /* the sequence began at 0: it is code that the linker dropped */
};

/* A piece of the program that can be run alone. Its rows cover from `low` to before `high`. */
struct line_stretch {
    const uint8_t *at;
    struct line_state state;
    uint64_t low, high;
};

typedef ARRAY(struct line_stretch) line_stretches;

struct line_sections line_sections_find(Dwarf *dwarf);

void line_table_open(struct line_table *table, const struct line_sections *sections,
                     Dwarf_Die *unit, struct lookups *lookups);
void line_table_close(struct line_table *table);

/* NULL if there is no such file. */
const char *line_table_path(struct line_table *table, uint64_t file);

/* Gives a file and a line to each lookup that the table covers. The first run of a unit's table
 * fills `stretches`; later ones run only the stretches that a lookup falls in. */
void line_table_run(struct line_table *table, uint64_t bias, line_stretches *stretches);
