#include "base/scratch.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A signal handler can only reach what is global. */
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

static void remove_abandoned(const char *folder, const char *prefix) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, prefix))
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0)
            continue;
        struct stat status; /* an empty file may be new, and about to be locked */
        if (fstat(fd, &status) == 0 && status.st_size > 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
            unlink(path);
        close(fd);
    }
}

bool scratch_open(struct scratch *scratch, const char *target, struct error *err) {
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *prefix = g_strdup_printf(".%.200s.tracekit-", text_basename(target));
    remove_abandoned(folder, prefix);
    g_autofree char *path = g_strdup_printf("%s/%sXXXXXX", folder, prefix);
    swap_open_path(NULL, path); /* first, so that no signal comes between the file and this */
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0666);
    if (fd < 0) {
        swap_open_path(path, NULL);
        return error_errno(err, target, "cannot create");
    }
    flock(fd, LOCK_EX);
    *scratch = (struct scratch){.target = g_strdup(target), .fd = fd};
    scratch->path = g_steal_pointer(&path);
    return true;
}

bool scratch_publish(struct scratch *scratch, bool replace, struct error *err) {
    struct stat existing;
    if (!replace && lstat(scratch->target, &existing) == 0)
        return error_set(err, "%s: already exists; -f replaces it", scratch->target);
    /* The flag closes the gap since lstat(), on the file systems that know it. */
    int failed = renameat2(AT_FDCWD, scratch->path, AT_FDCWD, scratch->target,
                           replace ? 0 : RENAME_NOREPLACE);
    if (failed && (errno != EINVAL || rename(scratch->path, scratch->target) != 0))
        return error_errno(err, scratch->target, "cannot write");
    swap_open_path(scratch->path, NULL);
    g_clear_pointer(&scratch->path, g_free);
    return true;
}

void scratch_close(struct scratch *scratch) {
    if (!scratch->target)
        return;
    if (scratch->path) {
        unlink(scratch->path);
        swap_open_path(scratch->path, NULL);
    }
    close(scratch->fd);
    g_free(scratch->path);
    g_free(scratch->target);
    *scratch = (struct scratch){0};
}
