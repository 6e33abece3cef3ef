#include "aggregate/open.h"

#include "base/parallel.h"
#include "base/quantity.h"
#include "model/ticks.h"
#include "reader/symbols/binaries.h"
#include "store/load.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/stat.h>

/* So many stores keep a descriptor and a full cache. A run has few processes that matter, or
 * thousands of small ones, and often no more than 1,024 descriptors. */
enum { MOST_STORES_AT_HAND = 8 };

struct job {
    const char *path;
    struct stat status; /* zeroed for a pipe */
    struct ingest_progress progress;
    struct store store;
    bool obtained;
    struct error failure;
};

struct jobs {
    struct job *items;
    size_t count;
    struct cache_options options;
    sem_t finished;
};

/* A file counts once, under however many names it is given. */
static void add_jobs(struct jobs *jobs, const text_array *paths) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(names_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        struct stat status = {0};
        if (g_str_equal(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
            status = (struct stat){0};
        char *identity = status.st_ino ? g_strdup_printf("file %ju %ju", (uintmax_t)status.st_dev,
                                                         (uintmax_t)status.st_ino)
                                       : g_strdup_printf("path %s", path);
        if (g_hash_table_add(seen, identity)) {
            jobs->items[jobs->count].path = path;
            jobs->items[jobs->count++].status = status;
        }
    }
}

static void obtain(void *data, size_t index) {
    struct jobs *jobs = data;
    struct job *job = &jobs->items[index];
    job->obtained =
        cache_obtain(job->path, &jobs->options, &job->progress, &job->store, &job->failure);
    if (!job->obtained)
        store_close(&job->store);
    else if (index >= MOST_STORES_AT_HAND)
        store_set_aside(&job->store);
    job->progress.stage = INGEST_DONE;
}

static void *obtain_all(void *data) {
    struct jobs *jobs = data;
    parallel_for(jobs->count, obtain, jobs);
    sem_post(&jobs->finished);
    return NULL;
}

static struct loading measure(struct jobs *jobs, int64_t began_us) {
    struct loading loading = {.stage = INGEST_DONE,
                              .elapsed_ns = (g_get_monotonic_time() - began_us) * 1000};
    bool sized = true;
    for (size_t i = 0; i < jobs->count; i++) {
        struct job *job = &jobs->items[i];
        enum ingest_stage stage = job->progress.stage;
        loading.stage = MIN(loading.stage, MAX(stage, INGEST_READING));
        loading.total_bytes += job->status.st_size;
        loading.read_bytes +=
            stage == INGEST_DONE ? job->status.st_size : job->progress.file.read_bytes;
        sized = sized && job->status.st_ino;
    }
    loading.total_bytes *= sized;
    return loading;
}

static void run(struct jobs *jobs, const struct loading_observer *observer) {
    int64_t began_us = g_get_monotonic_time();
    sem_init(&jobs->finished, 0, 0);
    pthread_t worker = parallel_start(obtain_all, jobs);
    while (observer) {
        int64_t due_ns = g_get_real_time() * 1000 + 100 * NS_PER_MS;
        struct timespec due = {due_ns / NS_PER_SECOND, due_ns % NS_PER_SECOND};
        if (sem_timedwait(&jobs->finished, &due) == 0)
            break;
        struct loading loading = measure(jobs, began_us);
        if (observer->show)
            observer->show(observer->context, &loading);
        for (size_t i = 0; observer->cancelled && *observer->cancelled && i < jobs->count; i++)
            jobs->items[i].progress.file.cancelled = true;
    }
    pthread_join(worker, NULL);
    sem_destroy(&jobs->finished);
}

/* A child that leaves through _exit() may write no trailer, so it is complete if its parent is. */
static void find_fork_children(struct profile *profile) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct process *process = profile->processes.items[i];
        g_hash_table_insert(by_name, (void *)facts_text(process->facts, FACT_CAPTURE_NAME),
                            process);
    }
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct process *child = profile->processes.items[i];
        const char *name = facts_text(child->facts, FACT_CAPTURE_NAME);
        g_autofree char *parent_name = profile_parent_name(name);
        if (!parent_name || g_ascii_strtoll(name + strlen(parent_name) + 1, NULL, 10) != child->pid)
            continue;
        const struct process *parent = g_hash_table_lookup(by_name, parent_name);
        child->is_fork_child = parent != NULL;
        if (parent && parent->ending == ENDING_COMPLETE &&
            facts_int(child->facts, FACT_MAY_BE_CHILD))
            child->ending = ENDING_COMPLETE;
    }
}

bool profile_add(struct profile *profile, const text_array *paths,
                 const struct cache_options *options, const struct loading_observer *observer,
                 const struct admission *admission, struct error *err) {
    struct jobs jobs = {.items = memory_new(struct job, paths->count), .options = *options};
    add_jobs(&jobs, paths);
    struct binaries *binaries = jobs.count > 1 ? binaries_new(BINARIES_KEPT_OPEN) : NULL;
    jobs.options.ingest.symbols.shared = binaries;
    run(&jobs, observer);
    binaries_free(binaries);
    bool ok = true;
    for (size_t i = 0; i < jobs.count; i++) {
        struct job *job = &jobs.items[i];
        if (ok && !job->obtained)
            *err = job->failure;
        bool is_queried = options->for_query && jobs.count == 1 && job->store.layout == STORE_PLAIN;
        ok = ok && job->obtained;
        if (ok && (!admission || admission->admits(admission->context, job->path,
                                                   &job->store.facts_by_process.items[0])))
            ok = load_store(profile, job->path, &job->store,
                            is_queried ? LOAD_WITHOUT_SITES : LOAD_WHOLE, err);
        store_close(&job->store);
    }
    g_free(jobs.items);
    return ok;
}

void profile_complete(struct profile *profile) {
    find_fork_children(profile);
    ticks_build(profile);
}
