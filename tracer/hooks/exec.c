/* The replacements for the functions that start a program, which may turn out not to load this
 * library, and for those that decide as which user it will run. */
#include "tracer/children.h"

#include <alloca.h>
#include <stdarg.h>

#define EXEC(name, ...) (children_begin_exec(), children_fail_exec(NEXT(name)(__VA_ARGS__)))

EXPORT int execve(const char *path, char *const argv[], char *const envp[]) {
    return EXEC(execve, path, argv, envp);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[]) {
    return EXEC(execvpe, file, argv, envp);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[]) {
    return EXEC(fexecve, fd, argv, envp);
}

EXPORT int execv(const char *path, char *const argv[]) {
    return EXEC(execve, path, argv, environ);
}

EXPORT int execvp(const char *file, char *const argv[]) {
    return EXEC(execvpe, file, argv, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
                     bool has_environment) {
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **words = alloca((count + 1) * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        words[i] = va_arg(rest, char *);
    return exec(path, words, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_EXEC_LIST(name, path, exec, has_environment)                                        \
    EXPORT int name(const char *(path), const char *arg, ...) {                                    \
        va_list rest;                                                                              \
        va_start(rest, arg);                                                                       \
        int result = exec_list(exec, path, arg, rest, has_environment);                            \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

DEFINE_EXEC_LIST(execl, path, execve, false)
DEFINE_EXEC_LIST(execle, path, execve, true)
DEFINE_EXEC_LIST(execlp, file, execvpe, false)

static int note_spawn(int error, const pid_t *child, pid_t *wanted) {
    if (error)
        return error;
    children_note_spawn(*child);
    if (wanted)
        *wanted = *child;
    return 0;
}

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,
                       const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
    pid_t child = 0;
    return note_spawn(NEXT(posix_spawn)(&child, path, file_actions, attrp, argv, envp), &child,
                      pid);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file,
                        const posix_spawn_file_actions_t *file_actions,
                        const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
    pid_t child = 0;
    return note_spawn(NEXT(posix_spawnp)(&child, file, file_actions, attrp, argv, envp), &child,
                      pid);
}

/* The programs that a server runs once it has dropped its privileges must be able to join. */
static void prepare_for_user(uid_t user) {
    int saved = errno;
    if (user != 0 && user != (uid_t)-1 && geteuid() == 0)
        ring_admit_user(user);
    errno = saved;
}

EXPORT int setuid(uid_t uid) {
    prepare_for_user(uid);
    return NEXT(setuid)(uid);
}

EXPORT int seteuid(uid_t uid) {
    prepare_for_user(uid);
    return NEXT(seteuid)(uid);
}

EXPORT int setreuid(uid_t ruid, uid_t euid) {
    prepare_for_user(euid);
    return NEXT(setreuid)(ruid, euid);
}

EXPORT int setresuid(uid_t ruid, uid_t euid, uid_t suid) {
    prepare_for_user(euid);
    return NEXT(setresuid)(ruid, euid, suid);
}
