/* What /proc says of a process. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* A descriptor of /proc/PID/NAME, or -1. */
int proc_open(pid_t pid, const char *name);

/* Gives the number of bytes read, which is 0 after a failure. */
size_t proc_read(pid_t pid, const char *name, char *buffer, size_t size);

struct proc_status {
    bool is_running; /* false for a zombie, and for a pid that no process has */
    pid_t parent;
    uint64_t start_ticks; /* since the boot; tells apart the holders of one pid */
};

struct proc_status proc_status(pid_t pid);

/* A line of /proc/PID/status without its name, or ""; and one of the numbers on it, or 0. A
 * thread's id serves as a pid. */
char *proc_field(pid_t pid, const char *name);
int64_t proc_number(pid_t pid, const char *name, size_t index);

/* Of one thread. It is stopped by a signal, not by a tracer. */
bool proc_is_alive(pid_t id);
bool proc_is_stopped(pid_t id);

/* Of pid_t, with the main thread first. */
GArray *proc_threads(pid_t pid);
