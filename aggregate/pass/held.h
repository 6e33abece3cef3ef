/* Turns a capture's censuses into the metric `held`. A census is recorded some time after it was
 * taken, so this waits until the pass is over, when its paths cannot disturb the heap's sites. */
#pragma once

#include "aggregate/pass/clock.h"
#include "aggregate/pass/samples.h"
#include "reader/capture.h"

/* Gives each row the site of its path, and a site that has the stack that allocated. */
void held_add_sites(struct capture *capture);

/* Writes how each path changed at each census, in the closed epoch that has the census's time. */
void held_write_changes(struct capture *capture, const struct clock *clock, struct samples *samples,
                        struct packer *packer);
