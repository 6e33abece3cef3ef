/* What several views show alike: figures, labels, bars and captions. */
#pragma once

#include "base/quantity.h"
#include "tui/state.h"

/* "80.4 MB in 790 blocks at the peak" */
MUST_CHECK char *view_caption(struct app *app);

/* "only the leak of handle  app.py:7"; "" if the figures are all that the user has chosen. */
MUST_CHECK char *view_narrowing(struct app *app);

/* The caption, with what the query leaves of the tree, and its direction. */
MUST_CHECK char *view_tree_caption(struct app *app);

/* In the selection's unit, with a plus sign if the metric has signs. */
struct quantity view_value(struct app *app, int64_t value);

/* "" if the metric has signs, where a share would mislead. */
struct quantity view_share(struct app *app, int64_t value);

/* A frame's name and place. The place is shortened first. */
void view_put_label(struct app *app, struct pen *pen, uint32_t frame, uint32_t repeats);

/* A level bar: as much of the room as `value` is of `whole`. */
void view_put_bar(struct pen *pen, int64_t value, int64_t whole);

/* The functions on the way to a branch, as many of the last as fit. */
void view_put_path(struct app *app, struct pen pen, uint32_t branch);

/* The branch that shows what another view had selected; BRANCH_ROOT if the tree lacks it. */
uint32_t view_find_branch(struct app *app, struct subject subject);
