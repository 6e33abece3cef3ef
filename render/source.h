/* Lines of the profiled program's source. A capture can name any path, and a report gets sent to
 * other people, so only regular files are read, and of those only what the policy allows. */
#pragma once

#include "model/profile.h"

/* Which files count as confidential, as memray's --confidential-files has it. */
enum source_policy {
    SOURCE_DEFAULT, /* all but those that end in .py, are executable or are world-readable */
    SOURCE_ALL_CONFIDENTIAL,
    SOURCE_NONE_CONFIDENTIAL,
    SOURCE_POLICIES
};
extern const char *const source_policy_names[SOURCE_POLICIES + 1]; /* ends with NULL */

struct source_file {
    char *path; /* where it was found */
    char *text;
    ARRAY(const char *) lines;
    bool newer; /* than the capture, so its lines may have moved */
};

struct sources {
    const struct profile *profile;
    char *capture_folder;
    enum source_policy policy;
    GHashTable *files; /* by name */
    int64_t ended_ns;
    size_t read_bytes;
};

void sources_init(struct sources *sources, const struct profile *profile,
                  enum source_policy policy);
void sources_free(struct sources *sources);

/* The frame's file; NULL if it is missing or not allowed. */
const struct source_file *sources_file(struct sources *sources, uint32_t frame);

/* A line as printable text with tabs expanded, cut if it is very long; NULL if there is none. */
MUST_CHECK char *source_line(const struct source_file *file, int64_t number);

/* The frame's own line, without its indentation; or NULL. */
MUST_CHECK char *sources_statement(struct sources *sources, uint32_t frame);
