#include "tracer/collector/descriptors.h"

#include "base/quantity.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Many programs close standard error just before they exit. A reader that took that for the end
 * would miss the recorder's last messages. */
#define EXIT_DELAY_NS (500 * NS_PER_MS)
#define STDERR_PATH "/proc/self/fd/2"

static void replace(int fd, const char *path, int flags) {
    int opened = open(path, flags | O_CLOEXEC);
    if (opened < 0 || opened == fd)
        return;
    dup2(opened, fd);
    close(opened);
}

/* The recorder's own are all close-on-exec, which an inherited one cannot be. */
void descriptors_release(void) {
    replace(STDIN_FILENO, "/dev/null", O_RDONLY);
    replace(STDOUT_FILENO, "/dev/null", O_WRONLY);
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        int fd = (int)g_ascii_strtoll(name, NULL, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
}

static bool has_closed(pid_t program, const struct stat *ours) {
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", program, STDERR_FILENO);
    struct stat theirs;
    if (stat(path, &theirs) != 0)
        return errno == ENOENT;
    return theirs.st_dev != ours->st_dev || theirs.st_ino != ours->st_ino;
}

void descriptors_watch_stderr(struct error_pipe *pipe, pid_t program, int64_t now_ns) {
    struct stat ours;
    if (pipe->path_fd || fstat(STDERR_FILENO, &ours) != 0 || !S_ISFIFO(ours.st_mode))
        return;
    if (!has_closed(program, &ours)) {
        pipe->closed_ns = 0;
    } else if (!pipe->closed_ns) {
        pipe->closed_ns = now_ns;
    } else if (now_ns - pipe->closed_ns >= EXIT_DELAY_NS) {
        pipe->path_fd = open(STDERR_PATH, O_PATH | O_CLOEXEC);
        replace(STDERR_FILENO, "/dev/null", O_WRONLY);
    }
}

void descriptors_restore_stderr(struct error_pipe *pipe) {
    if (pipe->path_fd <= 0)
        return;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", pipe->path_fd);
    replace(STDERR_FILENO, path, O_WRONLY | O_NONBLOCK);
    close(pipe->path_fd);
    *pipe = (struct error_pipe){0};
}
