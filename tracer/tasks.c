#include "tracer/tasks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char *read_file(int folder, const char *id, const char *name, char *text, size_t room) {
    char path[NAME_MAX + 16];
    snprintf(path, sizeof path, "%s/%s", id, name);
    int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, room - 1);
    if (fd >= 0)
        close(fd);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

static struct task_status read_task(int folder, const char *id) {
    static const char label[] = "\nSigBlk:";
    struct task_status task = {.id = (pid_t)strtol(id, NULL, 10)};
    char text[4096];
    read_file(folder, id, "comm", task.name, sizeof task.name);
    task.name[strcspn(task.name, "\n")] = '\0';
    const char *mask = strstr(read_file(folder, id, "status", text, sizeof text), label);
    task.blocked = mask ? strtoull(mask + strlen(label), NULL, 16) : 0;
    task.awaits_signals = strtol(read_file(folder, id, "syscall", text, sizeof text), NULL, 10) ==
                          SYS_rt_sigtimedwait;
    return task;
}

void tasks_visit(void (*visit)(struct task_status *task)) {
    int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    _Alignas(struct dirent64) char entries[2048];
    for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            at += entry->d_reclen;
            if (*entry->d_name != '.') {
                struct task_status task = read_task(folder, entry->d_name);
                visit(&task);
            }
        }
    }
    close(folder);
}
