#include "tui/follow.h"

#include "base/parallel.h"
#include "base/quantity.h"
#include "tui/carry.h"

#include <time.h>

#define LEAST_INTERVAL_NS (NS_PER_SECOND / 2)

enum {
    CORE_SHARE = 5, /* following takes 1/N of a core, so a larger capture is read less often */
    /* One failure is usual: a file is empty for a moment when it is replaced. */
    FAILURES_TO_TELL = 2,
};

struct version {
    struct reading *reading;
    struct app app;
};

struct follower {
    const struct feed *feed;
    struct version *shown, *next;
    enum { IDLE, READING, PREPARING, READY } stage;
    int64_t began_ns, began_cpu_ns; /* of the last reading */
    unsigned carried_generation;    /* of the shown model, when the next took its choices */
    unsigned failures;              /* in a row */
    struct error failure;

    /* While it runs, the thread has these and `next` to itself. */
    pthread_t thread;
    atomic_bool is_done, is_cancelled;
    struct error error;
    struct canvas rehearsal;
};

static int64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return quantity_ns(now);
}

static void version_free(const struct feed *feed, struct version *version) {
    if (!version)
        return;
    app_free(&version->app);
    feed->release(version->reading);
    g_free(version);
}

static void *read_next(void *data) {
    struct follower *follower = data;
    const struct feed *feed = follower->feed;
    struct reading *reading = feed->read(feed->context, &follower->is_cancelled, &follower->error);
    if (reading) {
        follower->next = memory_new(struct version, 1);
        follower->next->reading = reading;
        app_init(&follower->next->app, reading->analysis, &reading->options);
    }
    follower->is_done = true;
    return NULL;
}

/* Drawing works out just the figures that the screen needs, and the model keeps them. */
static void *prepare_next(void *data) {
    struct follower *follower = data;
    layout_draw(&follower->next->app, &follower->rehearsal);
    follower->is_done = true;
    return NULL;
}

static void start(struct follower *follower, void *(*job)(void *data)) {
    follower->is_done = false;
    follower->thread = parallel_start(job, follower);
}

static void begin_reading(struct follower *follower) {
    follower->began_ns = clock_ns(CLOCK_MONOTONIC);
    follower->began_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    follower->stage = READING;
    start(follower, read_next);
}

struct follower *follower_new(const struct feed *feed) {
    struct follower *follower = memory_new(struct follower, 1);
    follower->feed = feed;
    begin_reading(follower);
    return follower;
}

void follower_free(struct follower *follower) {
    follower->is_cancelled = true;
    if (follower->stage == READING || follower->stage == PREPARING)
        pthread_join(follower->thread, NULL);
    version_free(follower->feed, follower->next);
    version_free(follower->feed, follower->shown);
    canvas_free(&follower->rehearsal);
    g_free(follower);
}

int64_t follower_interval_ns(int64_t cpu_ns) {
    return MAX(LEAST_INTERVAL_NS, CORE_SHARE * cpu_ns);
}

static bool is_due(const struct follower *follower) {
    int64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - follower->began_cpu_ns;
    return clock_ns(CLOCK_MONOTONIC) - follower->began_ns >= follower_interval_ns(cpu_ns) &&
           (follower->failures || follower->feed->is_outdated(app_profile(&follower->shown->app)));
}

/* What was read last stays on the screen. */
static void note_failure(struct follower *follower) {
    follower->failure = follower->error;
    follower->stage = IDLE;
    if (++follower->failures != FAILURES_TO_TELL || !follower->shown)
        return;
    struct app *app = &follower->shown->app;
    app->is_unreadable = true;
    for (size_t i = 0; i < app_profile(app)->processes.count; i++)
        app_profile(app)->processes.items[i]->is_live = false;
    app_say(app, "%s", follower->failure.message);
}

static void begin_preparing(struct follower *follower, const struct canvas *screen) {
    follower->failures = 0;
    if (follower->shown) {
        carry_choices(&follower->next->app, &follower->shown->app);
        carry_places(&follower->next->app, &follower->shown->app);
        follower->carried_generation = follower->shown->app.model.generation;
    }
    canvas_clear(&follower->rehearsal, screen->width, screen->height);
    follower->stage = PREPARING;
    start(follower, prepare_next);
}

/* A menu and a drag refer to the reading that they began in. */
static bool take_over(struct follower *follower) {
    struct app *old = follower_app(follower), *next = &follower->next->app;
    if (old && (old->mode == MODE_MENU || old->timeline.is_dragging))
        return false;
    if (old && old->model.generation != follower->carried_generation)
        carry_choices(next, old);
    if (old)
        carry_places(next, old);
    version_free(follower->feed, follower->shown);
    follower->shown = g_steal_pointer(&follower->next);
    follower->stage = IDLE;
    return true;
}

bool follower_poll(struct follower *follower, const struct canvas *screen) {
    if (follower->stage == IDLE && is_due(follower))
        begin_reading(follower);
    if ((follower->stage == READING || follower->stage == PREPARING) && follower->is_done) {
        pthread_join(follower->thread, NULL);
        if (!follower->next) {
            note_failure(follower);
            return true;
        }
        if (follower->stage == READING)
            begin_preparing(follower, screen);
        else
            follower->stage = READY;
    }
    return follower->stage == READY && take_over(follower);
}

struct app *follower_app(const struct follower *follower) {
    return follower->shown ? &follower->shown->app : NULL;
}

const char *follower_failure(const struct follower *follower) {
    return follower->failures ? follower->failure.message : NULL;
}
