/* The keys that work in every view, and what they do. */
#pragma once

#include "tui/state.h"

/* Gives false for a key that has no action. */
bool actions_take(struct app *app, int key);

/* Lists every key. */
void actions_describe(struct sheet *help);

/* The words that run the user's editor on the selected line. Release them with g_strfreev(). NULL,
 * with a message for the user, if there is nothing to open. */
MUST_CHECK char **actions_editor_command(struct app *app);
