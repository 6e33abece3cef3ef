#include "tracer/collector/proc.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

int proc_open(pid_t pid, const char *name) {
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

size_t proc_read(pid_t pid, const char *name, char *buffer, size_t size) {
    int fd = proc_open(pid, name);
    if (fd < 0)
        return 0;
    ssize_t count = read(fd, buffer, size);
    close(fd);
    return (size_t)MAX(count, 0);
}

/* A process whose main thread has left looks like a zombie, but has other threads. */
struct proc_status proc_status(pid_t pid) {
    enum { STATE = 1, PARENT = 2, THREADS = 18, START = 20 }; /* counted from the name */
    char line[1024] = "";
    proc_read(pid, "stat", line, sizeof line - 1);
    const char *name_end = strrchr(line, ')');
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end : "", " ", START + 2);
    if (g_strv_length(fields) <= START)
        return (struct proc_status){0};
    return (struct proc_status){
        .is_running =
            !strchr("ZX", *fields[STATE]) || g_ascii_strtoll(fields[THREADS], NULL, 10) > 1,
        .parent = (pid_t)g_ascii_strtoll(fields[PARENT], NULL, 10),
        .start_ticks = g_ascii_strtoull(fields[START], NULL, 10),
    };
}

char *proc_field(pid_t pid, const char *name) {
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid), *text = NULL;
    g_autofree char *label = g_strdup_printf("\n%s:\t", name);
    const char *line = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
    const char *value = line ? line + strlen(label) : "";
    return g_strndup(value, strcspn(value, "\n"));
}

int64_t proc_number(pid_t pid, const char *name, size_t index) {
    g_autofree char *field = proc_field(pid, name);
    char *at = field;
    while (index--)
        g_ascii_strtoll(at, &at, 10);
    return g_ascii_strtoll(at, NULL, 10);
}

bool proc_is_alive(pid_t id) {
    g_autofree char *state = proc_field(id, "State");
    return *state && !strchr("ZX", *state);
}

bool proc_is_stopped(pid_t id) {
    g_autofree char *state = proc_field(id, "State");
    return *state == 'T';
}

GArray *proc_threads(pid_t pid) {
    GArray *ids = g_array_new(FALSE, FALSE, sizeof pid);
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t id = (pid_t)g_ascii_strtoll(name, NULL, 10);
        g_array_append_val(ids, id);
    }
    return ids;
}
