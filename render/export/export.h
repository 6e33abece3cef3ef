/* The table of formats that `transform` writes. A new one is a file and a row in export.c. */
#pragma once

#include "analysis/analysis.h"

#include <stdio.h>

struct exporter {
    const char *name, *extension;
    bool binary;
    void (*write)(struct analysis *analysis, FILE *out);
};

extern const struct exporter json_exporter, folded_exporter, pprof_exporter, speedscope_exporter,
    csv_exporter, gprof2dot_exporter;
extern const struct exporter *const exporters[]; /* ends with NULL */

/* The user's options, with no machinery hidden: other tools have their own ways to hide frames. */
struct outline_options export_whole_stacks(const struct analysis *analysis);

/* The command that was profiled or, where that is unknown, the name of the capture's format. */
const char *export_program(const struct profile *profile);

/* The title, with a remark if the figures are estimates. */
MUST_CHECK char *export_title(const struct profile *profile, const char *title);

/* For formats with one place for both: a frame's source file, or else its binary. */
const char *export_file(const struct catalog *catalog, uint32_t frame);

/* The selection as distinct stacks, which is all that most formats need. */
struct export_stacks {
    struct outline outline;
    struct amount *amounts; /* by the outline's stacks; those at zero are not to be written */
    id_array frames;        /* those that the stacks use, in order of first use */
    uint32_t *positions;    /* by frame: its index in `frames` */
    id_array path;          /* scratch for export_path() */
};

void export_stacks_init(struct export_stacks *stacks, struct analysis *analysis,
                        const struct outline_options *options);
void export_stacks_free(struct export_stacks *stacks);

/* Gives frames one position if their function and export_file() agree, and `by_line` their line. */
void export_merge_frames(struct export_stacks *stacks, bool by_line);

/* The frames of a stack, outermost first; valid until the next call. */
const id_array *export_path(struct export_stacks *stacks, uint32_t stack);

/* Writes a stack as a JSON array of positions in `frames`. */
void export_write_positions(struct export_stacks *stacks, uint32_t stack, bool innermost_first,
                            FILE *out);
