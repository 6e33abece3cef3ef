/* Runs the app on the terminal until the user quits. */
#pragma once

#include "tui/follow.h"
#include "tui/screen/terminal.h"

MUST_CHECK bool tui_run(const struct reading *reading, struct error *err);

/* Waits for the first reading that succeeds, and then keeps up with the feed. */
MUST_CHECK bool tui_follow(const struct feed *feed, struct error *err);
