/* The threads that a process has when a recorder attaches, as /proc lists them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct task_status {
    pid_t id;
    char name[16];
    unsigned long long blocked; /* bit 0 is signal 1 */
    bool awaits_signals;        /* it is in sigwait(), which opens its mask meanwhile */
};

/* It takes no memory from the allocator. */
void tasks_visit(void (*visit)(struct task_status *task));
