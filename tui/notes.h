/* Lines for the detail pane, which each of these adds to. */
#pragma once

#include "tui/state.h"

/* A frame's name and place, between two texts. */
void notes_add_label(struct app *app, const char *before, uint32_t frame, const char *after);

/* A sentence, which gets its capital and its full stop. */
void notes_add_sentence(struct app *app, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* How to see into pymalloc's arenas, if the frame stands for them. */
void notes_add_arenas(struct app *app, uint32_t frame);

/* The frame's line and those around it, if the source can be read. */
void notes_add_source(struct app *app, uint32_t frame);

/* That line alone. */
void notes_add_statement(struct app *app, uint32_t frame, int indent);

/* A site's stack. The frame `kept` is never folded into a library. */
void notes_add_stack(struct app *app, uint32_t site, uint32_t kept);
