/* Keeps an app up to date with captures that are being written.
 *
 * Each reading is a whole new one, and gets an app of its own. Another thread reads, and then works
 * out the figures of the user's view, so that keys never wait for either. */
#pragma once

#include "tui/app.h"

#include <stdatomic.h>

struct reading {
    struct analysis *analysis;
    struct app_options options;
};

struct feed {
    /* On another thread. Once `cancelled` is set, nobody looks at the result. */
    struct reading *(*read)(void *context, const atomic_bool *cancelled, struct error *err);
    void (*release)(struct reading *reading);
    bool (*is_outdated)(const struct profile *profile);
    void *context;
};

struct follower;

/* Begins the first reading. The feed is borrowed. */
MUST_CHECK struct follower *follower_new(const struct feed *feed);
void follower_free(struct follower *follower);

/* Moves on without waiting. Gives true if there is something new to draw; the app may then be
 * another. The canvas tells the size of the screen. */
bool follower_poll(struct follower *follower, const struct canvas *screen);

/* NULL until a reading has succeeded. */
struct app *follower_app(const struct follower *follower);

/* Why the last reading failed; NULL if it did not. */
const char *follower_failure(const struct follower *follower);

/* How long after the start of a reading the next may start, if the program has since used that
 * much of the processors. */
int64_t follower_interval_ns(int64_t cpu_ns);
