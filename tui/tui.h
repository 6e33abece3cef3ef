/* Runs the app on the terminal until the user quits. */
#pragma once

#include "tui/app.h"
#include "tui/screen/terminal.h"

MUST_CHECK bool tui_run(struct analysis *analysis, const struct app_options *options,
                        struct error *err);
