/* A finding as labelled rows, in the words that every surface shows. */
#pragma once

#include "analysis/leaks/report.h"

enum card_style {
    CARD_NOTE,  /* a phrase */
    CARD_PATH,  /* the holder's path, and the frame of its last step */
    CARD_PLACE, /* a frame, whose source matters */
    CARD_GAIN,  /* a frame, and what it gained */
    CARD_STYLES
};
extern const char *const card_style_names[CARD_STYLES];

#define CARD_CHANGED_FILE "this file has changed since the capture, so that may be another line"

struct card_row {
    enum card_style style;
    const char *label; /* "" goes on from the row above */
    char *text;        /* NULL for a place */
    uint32_t frame;
};

struct card {
    char *figures; /* "+1.4 MB/s, now 4.0 MB in 1,200 blocks of about 3.3 kB" */
    ARRAY(struct card_row) rows;
};

struct card_options {
    bool all;         /* list every line */
    bool names_flags; /* say how to get what is left out */
    bool unicode;
};

MUST_CHECK struct card card_of(const struct leak_report *report, const struct finding *finding,
                               struct card_options options);
void card_free(struct card *card);
