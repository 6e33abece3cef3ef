/* The detail pane of Leaks: a finding's card, or what is known of another row. */
#pragma once

#include "tui/state.h"

void leak_notes_add(struct app *app, const struct leak_row *row);

/* The site whose stack stands for the row; NO_SITE if it has none in this run. */
uint32_t leak_notes_site(struct app *app, const struct leak_row *row);
