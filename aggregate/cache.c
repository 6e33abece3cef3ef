#include "aggregate/cache.h"

#include "base/quantity.h"
#include "base/setting.h"
#include "base/text.h"
#include "base/version.h"
#include "reader/symbols/naming.h"
#include "store/stored.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define CACHE_FOLDER ".tracekit-cache"
#define PROGRAM "tracekit " TRACEKIT_VERSION

/* Changes whenever the file is written to or replaced: not even `cp -p` can set its ctime. */
static char *stamp_of(const struct stat *status) {
    return g_strdup_printf("%jd:%ju:%" PRId64 ":%" PRId64, (intmax_t)status->st_size,
                           (uintmax_t)status->st_ino, quantity_ns(status->st_mtim),
                           quantity_ns(status->st_ctim));
}

/* A running profiler fills its file's padding through a mapping, which may leave the stamp alone.
 */
static bool has_grown_into_padding(const char *path, const fact_list *facts) {
    int64_t offset = facts_int(facts, FACT_PADDING_OFFSET);
    int fd = offset ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    uint8_t bytes[256] = {0}, zeros[sizeof bytes] = {0};
    bool grown =
        pread(fd, bytes, sizeof bytes, offset) < 0 || memcmp(bytes, zeros, sizeof bytes) != 0;
    close(fd);
    return grown;
}

bool cache_is_outdated(const char *path, const fact_list *facts) {
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    g_autofree char *stamp = stamp_of(&status);
    return !g_str_equal(stamp, facts_text(facts, FACT_CAPTURE_STAMP)) ||
           has_grown_into_padding(path, facts);
}

static bool check_process(const char *path, const fact_list *facts,
                          const struct ingest_options *options, struct error *err) {
    const struct {
        const char *setting, *fact;
        int64_t wanted;
    } shapes[] = {
        {setting_name(SETTING_MAX_MEMORY_RECORDS), FACT_MAX_SNAPSHOTS, options->most_snapshots},
        {setting_name(SETTING_TEMPORARY_ALLOCATION_THRESHOLD), FACT_TEMPORARY_THRESHOLD,
         options->temporary_threshold},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        int64_t made_with = facts_int(facts, shapes[i].fact);
        if (shapes[i].wanted != INGEST_UNSET && shapes[i].wanted != made_with)
            return error_set(err,
                             "%s: this store was made with %s %" PRId64
                             "; another value needs the capture itself",
                             path, shapes[i].setting, made_with);
    }
    g_autofree char *symbols = ingest_describe_symbols(&options->symbols);
    return !*symbols || g_str_equal(symbols, facts_text(facts, FACT_SYMBOL_OPTIONS)) ||
           error_set(err, "%s: a store's frames are already named; %s needs the capture itself",
                     path, symbols);
}

static bool check_shape(const struct store *store, const struct ingest_options *options,
                        struct error *err) {
    for (size_t i = 0; i < store->facts_by_process.count; i++)
        if (!check_process(store->sql.name, &store->facts_by_process.items[i], options, err))
            return false;
    return true;
}

static bool has_current_names(const char *path, const fact_list *facts,
                              const struct symbol_options *options) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *symbols = ingest_describe_symbols(options);
    return g_str_equal(symbols, facts_text(facts, FACT_SYMBOL_OPTIONS)) &&
           !naming_could_improve(facts, options, folder);
}

static bool reuse(const char *path, const char *cache_path, const char *stamp,
                  const struct ingest_options *options, struct store *store) {
    struct ingest_options full = ingest_with_defaults(options);
    struct error ignored;
    bool opened = store_detect(cache_path) && store_open(store, cache_path, &ignored) &&
                  store->layout == STORE_PACKED;
    const fact_list *facts = store->facts_by_process.items;
    bool fresh = opened && g_str_equal(facts_text(facts, FACT_PROGRAM), PROGRAM) &&
                 g_str_equal(facts_text(facts, FACT_CAPTURE_STAMP), stamp) &&
                 check_shape(store, &full, &ignored) &&
                 has_current_names(path, facts, &options->symbols) &&
                 !has_grown_into_padding(path, facts);
    if (!fresh)
        store_close(store);
    return fresh;
}

/* A link could lead anywhere, and another user's folder could hold anything. */
static bool is_own_folder(const char *folder) {
    struct stat status;
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

static char *folder_beside(const char *path) {
    g_autofree char *parent = g_path_get_dirname(path);
    return g_build_filename(parent, CACHE_FOLDER, NULL);
}

static bool make_cache_folder(const char *folder) {
    if (mkdir(folder, 0777) != 0 && !is_own_folder(folder))
        return false;
    g_autofree char *ignore = g_build_filename(folder, ".gitignore", NULL);
    return g_file_test(ignore, G_FILE_TEST_EXISTS) ||
           g_file_set_contents_full(ignore, "*\n", -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
}

/* A store shows what its source does, so it must be no easier to read. */
static void restrict_readers(const struct store *store, mode_t source_mode) {
    fchmod(store->scratch.fd, (source_mode & 0666) | S_IRUSR | S_IWUSR);
}

/* `status` is NULL for a pipe; `cache_path`, for a temporary store. */
static bool build(const char *path, const struct stat *status, const char *cache_path,
                  const struct ingest_options *options, struct ingest_progress *progress,
                  struct store *store, struct error *err) {
    if (!store_create(store, cache_path, err))
        return false;
    if (cache_path)
        restrict_readers(store, status->st_mode);
    if (!ingest_capture(path, options, progress, store, err))
        return false;
    facts_add(&store->facts, FACT_PROGRAM, PROGRAM);
    if (status) {
        g_autofree char *stamp = stamp_of(status);
        facts_add(&store->facts, FACT_CAPTURE_STAMP, "%s", stamp);
        facts_add_int(&store->facts, FACT_CAPTURE_MTIME_NS, quantity_ns(status->st_mtim));
    }
    return store_commit(store, err);
}

static bool obtain_cached(const char *path, const struct stat *status,
                          const struct ingest_options *options, struct ingest_progress *progress,
                          struct store *store, struct error *err) {
    g_autofree char *folder = folder_beside(path);
    g_autofree char *cache_path = g_strdup_printf("%s/%s.tkdb", folder, text_basename(path));
    g_autofree char *stamp = stamp_of(status);
    if (is_own_folder(folder) && reuse(path, cache_path, stamp, options, store)) {
        store->cache_path = g_steal_pointer(&cache_path);
        return true;
    }
    if (!ingest_recognise(path, err))
        return false;
    if (make_cache_folder(folder)) {
        if (build(path, status, cache_path, options, progress, store, err))
            return true;
        bool capture_is_at_fault = store->sql.db && !store->sql.failed && !store->facts.count;
        store_close(store);
        if (capture_is_at_fault)
            return false;
    }
    /* The folder is read-only or not ours, or its disk is full. */
    return build(path, status, NULL, options, progress, store, err);
}

bool cache_obtain(const char *path, const struct cache_options *options,
                  struct ingest_progress *progress, struct store *store, struct error *err) {
    *store = (struct store){0};
    struct stat status;
    bool piped = g_str_equal(path, "-");
    if (!piped && stat(path, &status) != 0)
        return error_errno(err, path, "cannot open");
    if (!piped && S_ISDIR(status.st_mode))
        return error_set(err, "%s: is a folder; name the captures in it", path);
    if (piped || !S_ISREG(status.st_mode))
        return build(path, NULL, NULL, &options->ingest, progress, store, err);
    if (store_detect(path))
        return store_open(store, path, err) && check_shape(store, &options->ingest, err);
    if (options->no_store || g_str_equal(path, "/dev/stdin"))
        return build(path, &status, NULL, &options->ingest, progress, store, err);
    return obtain_cached(path, &status, &options->ingest, progress, store, err);
}

/* The stores that a profile was loaded from. */
struct origin {
    char *stamps; /* of their files; NULL if one is temporary */
    mode_t mode;  /* the permissions that all of them give */
};

static struct origin origin_of(const struct profile *profile) {
    g_autoptr(GString) stamps = g_string_new(PROGRAM);
    mode_t mode = 0666;
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        const struct stored_process *stored = stored_of(process);
        if (!stored->store->file.st_nlink)
            return (struct origin){0};
        g_autofree char *stamp = stamp_of(&stored->store->file);
        g_string_append_printf(stamps, " %s:%" PRId64, stamp, stored->id);
        mode &= stored->store->file.st_mode;
    }
    return (struct origin){g_strdup(stamps->str), mode};
}

static bool build_plain(const char *cache_path, struct origin origin, struct store_filler filler,
                        struct store *store, struct error *err) {
    if (!store_create_plain(store, cache_path, err))
        return false;
    if (cache_path) {
        restrict_readers(store, origin.mode);
        store_set_origin(store, origin.stamps);
    }
    return filler.fill(filler.context, store, err) && store_commit(store, err);
}

static bool obtain_cached_plain(const struct profile *profile, struct origin origin,
                                struct store_filler filler, struct store *store,
                                struct error *err) {
    const char *path = profile->processes.items[0]->file;
    g_autofree char *folder = folder_beside(path);
    g_autofree char *cache_path = g_strdup_printf(
        "%s/%s.%s", folder, text_basename(path), profile->processes.count > 1 ? "merged" : "plain");
    struct error ignored;
    if (is_own_folder(folder) && store_detect(cache_path) &&
        store_open(store, cache_path, &ignored) && store_has_origin(store, origin.stamps)) {
        store->cache_path = g_steal_pointer(&cache_path);
        return true;
    }
    store_close(store);
    if (make_cache_folder(folder)) {
        if (build_plain(cache_path, origin, filler, store, err))
            return true;
        bool source_is_at_fault = store->sql.db && !store->sql.failed && store->scratch.target;
        store_close(store);
        if (source_is_at_fault)
            return false;
    }
    return build_plain(NULL, origin, filler, store, err);
}

bool cache_obtain_plain(const struct profile *profile, const struct cache_options *options,
                        struct store_filler filler, struct store *store, struct error *err) {
    *store = (struct store){0};
    struct origin origin = options->no_store ? (struct origin){0} : origin_of(profile);
    bool ok = origin.stamps ? obtain_cached_plain(profile, origin, filler, store, err)
                            : build_plain(NULL, origin, filler, store, err);
    g_free(origin.stamps);
    return ok;
}
