#include "tracer/collector/remote/access.h"

#include "base/setting.h"
#include "tracer/collector/proc.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

enum { YAMA_DESCENDANTS = 1, YAMA_ADMIN, YAMA_NOBODY };
enum { REAL_ID, EFFECTIVE_ID, SAVED_ID };

static uint64_t capabilities_of(pid_t pid, const char *set) {
    g_autofree char *text = proc_field(pid, set);
    return g_ascii_strtoull(text, NULL, 16);
}

static int64_t yama_scope(void) {
    g_autofree char *text = NULL;
    return g_file_get_contents("/proc/sys/kernel/yama/ptrace_scope", &text, NULL, NULL)
               ? g_ascii_strtoll(text, NULL, 10)
               : 0;
}

static bool has_only_id(pid_t pid, const char *field, int64_t id) {
    for (size_t i = REAL_ID; i <= SAVED_ID; i++)
        if (proc_number(pid, field, i) != id)
            return false;
    return true;
}

/* The kernel gives such a process's files in /proc to root. */
static bool is_undumpable(pid_t pid) {
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid != proc_number(pid, "Uid", EFFECTIVE_ID);
}

static bool check_alive(pid_t pid, struct error *err) {
    if (!proc_status(pid).is_running)
        return error_set(err, "process %d: no such process", pid);
    int64_t tracer = proc_number(pid, "TracerPid", 0);
    return !tracer || error_set(err,
                                "process %d: is already traced by process %" G_GINT64_FORMAT
                                ", such as a debugger; end that first",
                                pid, tracer);
}

/* The reason that CAP_SYS_PTRACE would overcome, or NULL. */
static const char *find_obstacle(pid_t pid, int64_t scope) {
    if (!has_only_id(pid, "Uid", getuid()) || !has_only_id(pid, "Gid", getgid()))
        return "it belongs to another user or group; run as that user, or";
    if (is_undumpable(pid))
        return "it is not dumpable, as after it changed its user or called "
               "prctl(PR_SET_DUMPABLE, 0); run";
    if (capabilities_of(pid, "CapPrm") & ~capabilities_of(getpid(), "CapEff"))
        return "it has capabilities that tracekit lacks; run";
    if (scope == YAMA_DESCENDANTS)
        return "kernel.yama.ptrace_scope is 1, which allows only a process's ancestors; set it to "
               "0 with sysctl, or run";
    return scope == YAMA_ADMIN ? "kernel.yama.ptrace_scope is 2; set it to 0 with sysctl, or run"
                               : NULL;
}

bool access_explain(pid_t pid, struct error *err) {
    int error = errno;
    if (!check_alive(pid, err))
        return false;
    int64_t scope = yama_scope();
    bool is_capable = capabilities_of(getpid(), "CapEff") >> CAP_SYS_PTRACE & 1;
    const char *obstacle = is_capable ? NULL : find_obstacle(pid, scope);
    if (scope >= YAMA_NOBODY)
        return error_set(err,
                         "process %d: cannot attach: kernel.yama.ptrace_scope is 3, which forbids "
                         "it until the next boot; start the program with `tracekit record`",
                         pid);
    if (obstacle)
        return error_set(err,
                         "process %d: cannot attach: %s with CAP_SYS_PTRACE, as sudo gives it "
                         "(in a container, `docker run --cap-add SYS_PTRACE`)",
                         pid, obstacle);
    return error_set(err, "process %d: cannot attach: %s; %s", pid, g_strerror(error),
                     proc_number(getpid(), "Seccomp", 0)
                         ? "tracekit runs under a seccomp filter, which must allow ptrace()"
                         : "a security module, such as SELinux or AppArmor, may forbid ptrace()");
}

/* Filters that this process has too, as in one container, have let it do the same things. */
static bool has_own_filter(pid_t pid) {
    return proc_number(pid, "Seccomp", 0) &&
           (!proc_number(getpid(), "Seccomp", 0) ||
            proc_number(pid, "Seccomp_filters", 0) > proc_number(getpid(), "Seccomp_filters", 0));
}

bool access_check(pid_t pid, bool ignores_seccomp, struct error *err) {
#ifndef __x86_64__
    return error_set(err,
                     "attaching works only on x86-64; start the program with `tracekit record`");
#endif
    if (!check_alive(pid, err))
        return false;
    int64_t group = proc_number(pid, "Tgid", 0);
    if (group != pid)
        return error_set(err, "%d is a thread; attach to its process, %" G_GINT64_FORMAT, pid,
                         group);
    if (pid == getpid())
        return error_set(err, "process %d: is tracekit itself", pid);
    int fd = proc_open(pid, "mem");
    if (fd < 0 && errno == ESRCH)
        return error_set(err, "process %d: is the kernel's, or its main thread has ended", pid);
    if (fd < 0)
        return access_explain(pid, err);
    close(fd);
    if (proc_number(pid, "Seccomp", 0) == SECCOMP_MODE_STRICT)
        return error_set(err,
                         "process %d: is in seccomp's strict mode, in which loading the "
                         "recorder would kill it",
                         pid);
    return ignores_seccomp || !has_own_filter(pid) ||
           error_set(
               err,
               "process %d: has a seccomp filter, which may kill it for the recorder's system "
               "calls. If the filter allows those, as Docker's usual one does, add %s",
               pid, setting_name(SETTING_IGNORE_SECCOMP));
}

bool access_check_library(pid_t pid, const char *library, struct error *err) {
    g_autofree char *path = g_strdup_printf("/proc/%d/root%s", pid, library);
    g_autoptr(GMappedFile) ours = g_mapped_file_new(library, FALSE, NULL);
    g_autoptr(GMappedFile) theirs =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    g_autoptr(GBytes) our_bytes = ours ? g_mapped_file_get_bytes(ours) : NULL;
    g_autoptr(GBytes) their_bytes = theirs ? g_mapped_file_get_bytes(theirs) : NULL;
    return (our_bytes && their_bytes && g_bytes_equal(our_bytes, their_bytes)) ||
           error_set(err,
                     "process %d: is in another mount namespace or root, where the recorder's "
                     "library is not visible; copy it there: install -D %s %s",
                     pid, library, path);
}

bool access_shares_namespace(pid_t pid, const char *kind) {
    g_autofree char *our_path = g_strdup_printf("/proc/self/ns/%s", kind);
    g_autofree char *their_path = g_strdup_printf("/proc/%d/ns/%s", pid, kind);
    g_autofree char *ours = g_file_read_link(our_path, NULL);
    g_autofree char *theirs = g_file_read_link(their_path, NULL);
    return g_strcmp0(ours, theirs) == 0;
}

bool access_join_ipc(pid_t pid, struct error *err) {
    if (access_shares_namespace(pid, "ipc"))
        return true;
    int fd = proc_open(pid, "ns/ipc");
    bool has_joined = fd >= 0 && setns(fd, CLONE_NEWIPC) == 0;
    if (fd >= 0)
        close(fd);
    return has_joined || error_set(err,
                                   "process %d: is in another IPC namespace; run with "
                                   "CAP_SYS_ADMIN, as sudo gives it, or inside its container",
                                   pid);
}

void access_share_segment(pid_t pid, int segment_id) {
    struct shmid_ds status;
    if (shmctl(segment_id, IPC_STAT, &status) == 0) {
        status.shm_perm.uid = (uid_t)proc_number(pid, "Uid", EFFECTIVE_ID);
        shmctl(segment_id, IPC_SET, &status);
    }
}
