#include "base/scratch.h"

#include "base/setting.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define HIDDEN_PREFIX ".tracekit-scratch-"

/* The scratch files that have a name. Global, so that a signal handler can remove them. */
static _Atomic(const char *) open_paths[64];

static void swap_open_path(const char *from, const char *to) {
    for (size_t i = 0; i < G_N_ELEMENTS(open_paths); i++) {
        const char *expected = from;
        if (atomic_compare_exchange_strong(&open_paths[i], &expected, to))
            return;
    }
}

void scratch_remove_all(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(open_paths); i++) {
        const char *path = open_paths[i];
        if (path)
            unlink(path);
    }
}

/* Each folder is searched for leftovers once in a run, so that writing n files is not quadratic. */
static bool is_first_visit(const char *folder) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *visited;
    pthread_mutex_lock(&lock);
    if (!visited)
        visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool is_first = g_hash_table_add(visited, g_strdup(folder));
    pthread_mutex_unlock(&lock);
    return is_first;
}

static void remove_abandoned(const char *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, HIDDEN_PREFIX))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (flock(fd, LOCK_SH | LOCK_NB) == 0)
            unlink(path);
        close(fd);
    }
}

static void forget_hidden_path(struct scratch *scratch) {
    swap_open_path(scratch->hidden_path, NULL);
    g_clear_pointer(&scratch->hidden_path, g_free);
}

/* Comes before the file gets that name, so that no signal falls between the two. */
static void choose_hidden_path(struct scratch *scratch) {
    g_autofree char *folder = g_path_get_dirname(scratch->target);
    g_autofree char *unique = g_uuid_string_random();
    forget_hidden_path(scratch);
    scratch->hidden_path = g_strdup_printf("%s/" HIDDEN_PREFIX "%s", folder, unique);
    swap_open_path(NULL, scratch->hidden_path);
}

static bool link_unnamed(int fd, const char *path) {
    g_autofree char *source = g_strdup_printf("/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool open_unnamed(struct scratch *scratch, const char *folder) {
    if (access("/proc/self/fd", X_OK) != 0) /* it could never be given a name */
        return false;
    scratch->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    return scratch->fd >= 0;
}

static bool open_hidden(struct scratch *scratch) {
    for (;;) {
        choose_hidden_path(scratch);
        scratch->fd = open(scratch->hidden_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
        if (scratch->fd < 0)
            return false;
        flock(scratch->fd, LOCK_EX);
        if (access(scratch->hidden_path, F_OK) == 0)
            return true;
        close(scratch->fd); /* another run took it for abandoned before it was locked */
    }
}

bool scratch_open(struct scratch *scratch, const char *target, struct error *err) {
    g_autofree char *folder = g_path_get_dirname(target);
    if (is_first_visit(folder))
        remove_abandoned(folder);
    *scratch = (struct scratch){.target = g_strdup(target), .fd = -1};
    if (open_unnamed(scratch, folder) || open_hidden(scratch))
        return true;
    error_format_errno(err, target, "cannot create");
    scratch_close(scratch);
    return false;
}

static bool rename_hidden(struct scratch *scratch, bool replace) {
    /* The flag closes the gap since the target was looked for, on the file systems that know it. */
    int failed = renameat2(AT_FDCWD, scratch->hidden_path, AT_FDCWD, scratch->target,
                           replace ? 0 : RENAME_NOREPLACE);
    if (failed && (errno != EINVAL || rename(scratch->hidden_path, scratch->target) != 0))
        return false;
    forget_hidden_path(scratch);
    return true;
}

/* Replacing a file goes through a hidden name and a rename, since a link cannot replace one. */
static bool name_unnamed(struct scratch *scratch, bool replace) {
    if (link_unnamed(scratch->fd, scratch->target))
        return true;
    if (errno != EEXIST || !replace)
        return false;
    flock(scratch->fd, LOCK_EX);
    choose_hidden_path(scratch);
    return link_unnamed(scratch->fd, scratch->hidden_path) && rename_hidden(scratch, true);
}

bool scratch_publish(struct scratch *scratch, bool replace, struct error *err) {
    struct stat existing;
    if (!replace && lstat(scratch->target, &existing) == 0)
        return error_set(err, "%s: already exists; %s replaces it", scratch->target,
                         setting_name(SETTING_FORCE));
    bool named =
        scratch->hidden_path ? rename_hidden(scratch, replace) : name_unnamed(scratch, replace);
    return named || error_errno(err, scratch->target, "cannot write");
}

void scratch_close(struct scratch *scratch) {
    if (!scratch->target)
        return;
    if (scratch->hidden_path)
        unlink(scratch->hidden_path);
    forget_hidden_path(scratch);
    if (scratch->fd >= 0)
        close(scratch->fd);
    g_free(scratch->target);
    *scratch = (struct scratch){0};
}
