#include "cli/live.h"

#include "aggregate/cache.h"
#include "base/quantity.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A writer that cannot be seen, as in another container, counts as gone after this silence. */
#define SILENCE_NS (3 * NS_PER_SECOND)

/* Our recorder holds a lock for as long as it writes. */
static bool is_locked(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool locked = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(fd);
    return locked;
}

/* Other profilers write from within the process. Its pid alone may since have gone to another. */
static bool is_open_in(int64_t pid, const struct stat *file) {
    g_autofree char *folder = g_strdup_printf("/proc/%" PRId64 "/fd", pid);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *link = g_build_filename(folder, name, NULL);
        struct stat status;
        if (stat(link, &status) == 0 && status.st_dev == file->st_dev &&
            status.st_ino == file->st_ino)
            return true;
    }
    return false;
}

static bool has_writer(const struct process *process) {
    struct stat status;
    if (stat(process->file, &status) != 0)
        return false;
    int64_t silence_ns = g_get_real_time() * 1000 - quantity_ns(status.st_mtim);
    return (silence_ns > -SILENCE_NS && silence_ns < SILENCE_NS) || is_locked(process->file) ||
           is_open_in(process->pid, &status);
}

static bool has_changed(const struct process *process) {
    return !process->was_store && *facts_text(process->facts, FACT_CAPTURE_STAMP) &&
           cache_is_outdated(process->file, process->facts);
}

/* A capture that is read while a record is half written looks cut short. */
static bool lacks_end(const struct process *process) {
    return !process->was_store &&
           (process->ending >= ENDING_KILLED || facts_int(process->facts, FACT_MAY_BE_CHILD));
}

void live_mark(struct profile *profile) {
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct process *process = profile->processes.items[i];
        process->is_live = lacks_end(process) && (has_writer(process) || has_changed(process));
    }
}

bool live_is_outdated(const struct profile *profile) {
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        if (has_changed(process) || (process->is_live && !has_writer(process)))
            return true;
    }
    return false;
}
