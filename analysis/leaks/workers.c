#include "analysis/leaks/workers.h"

#include "base/text.h"

struct landmark {
    const char *file, *function; /* the end of its path, and its name without a class */
};

/* Each list ends with an empty row. billiard and multiprocess name their files as multiprocessing
 * does. A fork may allocate nothing, but _Popen also imports the module that forks. */
static const struct landmark forks[] = {
    {"/popen_fork.py", "_launch"},
    {"/multiprocessing/context.py", "_Popen"},
    {"/billiard/context.py", "_Popen"},
    {"/gunicorn/arbiter.py", "spawn_worker"},
    {0},
};
static const struct landmark spawns[] = {
    {"/popen_spawn_posix.py", "_launch"},
    {"/popen_forkserver.py", "_launch"},
    {"/popen_loky_posix.py", "_launch"},
    {0},
};
/* Where a worker's own stacks begin. */
static const struct landmark forked_entries[] = {
    {"/process.py", "_bootstrap"},
    {"/gunicorn/workers/base.py", "init_process"},
    {0},
};
static const struct landmark spawned_entries[] = {
    {"/spawn.py", "spawn_main"},
    {"/forkserver.py", "_serve_one"},
    {0},
};

static const char *find_landmark(const struct catalog *catalog, const struct landmark *landmarks) {
    for (uint32_t frame = 1; frame < catalog->frames.count; frame++) {
        const char *function = catalog_function(catalog, frame), *dot = strrchr(function, '.');
        for (const struct landmark *landmark = landmarks; landmark->file; landmark++)
            if (g_str_equal(dot ? dot + 1 : function, landmark->function) &&
                g_str_has_suffix(catalog_file(catalog, frame), landmark->file))
                return text_basename(catalog_file(catalog, frame));
    }
    return NULL;
}

/* A worker that starts its own recorder has a capture that is no fork of the parent's. */
static size_t count_recordings(const struct profile *profile) {
    size_t count = 0;
    for (size_t i = 0; i < profile->processes.count; i++)
        count += !profile->processes.items[i]->is_fork_child;
    return count;
}

const char *workers_untraced(const struct profile *profile, enum worker_start start) {
    bool forked = start == WORKERS_FORKED;
    if (!profile_metric(profile, METRIC_LEAKS) ||
        (forked ? profile->processes.count : count_recordings(profile)) > 1)
        return NULL;
    const char *starter = find_landmark(&profile->catalog, forked ? forks : spawns);
    return starter && !find_landmark(&profile->catalog, forked ? forked_entries : spawned_entries)
               ? starter
               : NULL;
}

/* Names do not say whose child a renamed capture is, so any other capture may be one. */
int64_t workers_missing(const struct profile *profile) {
    int64_t missing = 0;
    for (size_t i = 0; i < profile->processes.count; i++) {
        int64_t followed = facts_int(profile->processes.items[i]->facts, FACT_FOLLOWED_CHILDREN);
        missing += followed > 0 ? MIN(followed, INT32_MAX) : -1;
    }
    return MAX(missing, 0);
}

/* Programs whose job is to run others. Those that exec the other, such as env, need no mention. */
static const char *const launchers[] = {
    "ash",  "bash",  "busybox", "cargo", "csh",   "ctest", "dash",  "dumb-init",
    "fish", "flock", "gmake",   "ksh",   "make",  "mksh",  "ninja", "sh",
    "tcsh", "time",  "timeout", "tini",  "xargs", "zsh",   NULL};

/* Any other launcher is known by allocating less in all than one of its commands: this is what the
 * recorder takes for work in those. */
enum { LAUNCHER_BYTES = 256 << 10 };

bool workers_did_all_the_work(const struct process *process) {
    const fact_list *facts = process->facts;
    if (!facts_int(facts, FACT_UNRECORDED_COMMANDS))
        return false;
    const char *command = facts_text(facts, FACT_COMMAND);
    g_autofree char *program = g_strndup(command, strcspn(command, " "));
    return g_strv_contains(launchers, text_basename(program)) ||
           (facts_int(facts, FACT_BUSY_COMMANDS) && facts_int(facts, FACT_ALLOCATIONS) &&
            facts_int(facts, FACT_ALLOCATED_BYTES) < LAUNCHER_BYTES);
}
