/* Options as data. Parsing, help, the manual page and completion all loop over the same rows. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#define OPTION_UNSET INT64_C(-1) /* what a number holds if its option is not given */

enum option_type {
    OPTION_FLAG,    /* bool */
    OPTION_TEXT,    /* const char *, NULL if not given */
    OPTION_TEXTS,   /* text_array; the option may repeat */
    OPTION_COUNT,   /* int64_t */
    OPTION_SIZE,    /* int64_t, in bytes */
    OPTION_TIME,    /* int64_t, in nanoseconds */
    OPTION_CHOICE,  /* int64_t: an index into `choices` */
    OPTION_IGNORED, /* accepted so that scripts written for memray work */
};

struct option_spec {
    const char *name;
    char letter;
    enum option_type type;
    size_t offset;        /* of its field in the command's settings */
    const char *argument; /* its name in help, or NULL; a "DIR" must exist */
    const char *help;
    const char *const *choices; /* ends with NULL; may also restrict OPTION_TEXTS */
    int64_t least, most;        /* for numbers; a `most` of 0 means no limit */
};

struct option_group {
    const char *title;
    const struct option_spec *specs; /* ends with a row without a name */
};

struct parsed_options {
    bool stops_at_operand; /* set by the caller */
    text_array operands;
    bool wants_help;
};

static inline int64_t option_or(int64_t value, int64_t usual) {
    return value == OPTION_UNSET ? usual : value;
}

/* Fills `settings`, which starts zeroed. `groups` ends with NULL. argv[0] is the command's name. */
MUST_CHECK bool options_parse(const struct option_group *const *groups, int argc, char **argv,
                              void *settings, struct parsed_options *parsed, struct error *err);

void options_free(const struct option_group *const *groups, void *settings);
