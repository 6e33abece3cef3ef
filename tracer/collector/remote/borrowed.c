#include "tracer/collector/remote/borrowed.h"

#include <errno.h>

#ifdef __x86_64__
#include "base/memory.h"
#include "base/quantity.h"
#include "tracer/collector/proc.h"
#include "tracer/collector/remote/frame.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* For a killed thread to end, and for a call, which takes some milliseconds. */
    MOST_END_US = 2 * 1000 * 1000,
    MOST_CALL_US = 10 * 1000 * 1000,
    SYSTEM_CALL_STOP = SIGTRAP | 0x80,
    /* The C library's own, by which setuid() waits for every thread while it holds a lock. */
    SET_ID_SIGNAL = 33,
};

/* Calls r14(r15, rbp), keeping errno, whose address r13() gives. Then it makes a harmless system
 * call, at which the thread is taken back with the result in rdi. */
static const uint8_t code[] = {
    0x41, 0xff,
    0xd5, /* call *%r13 */
    0x48, 0x89,
    0xc3, /* mov %rax, %rbx */
    0x44, 0x8b,
    0x20, /* mov (%rax), %r12d */
    0x4c, 0x89,
    0xff, /* mov %r15, %rdi */
    0x48, 0x89,
    0xee, /* mov %rbp, %rsi */
    0x41, 0xff,
    0xd6, /* call *%r14 */
    0x44, 0x89,
    0x23, /* mov %r12d, (%rbx) */
    0x48, 0x89,
    0xc7, /* mov %rax, %rdi */
    0xb8, SYS_getpid,
    0,    0,
    0,          /* mov $SYS_getpid, %eax */
    0x0f, 0x05, /* syscall */
    0xb8, SYS_rt_sigreturn,
    0,    0,
    0,          /* mov $SYS_rt_sigreturn, %eax */
    0x0f, 0x05, /* syscall */
};
enum { TAKEN_BACK_AT = sizeof code - 7 };

static bool request(const struct borrowed *thread, int what, uintptr_t address, uintptr_t data) {
    return syscall(SYS_ptrace, what, thread->id, address, data) == 0;
}

/* The status of this process's own child is left for whoever launched it. */
static int note_end(struct borrowed *thread) {
    if (thread->id != thread->space->pid || proc_status(thread->id).parent != getpid())
        waitpid(thread->id, NULL, __WALL | WNOHANG);
    thread->id = 0;
    errno = ESRCH;
    return 0;
}

/* Gives the signal with the event above it; or 0, with errno. SIGCHLD must be blocked. */
static int poll_stop(struct borrowed *thread, int64_t end_us, const sigset_t *child_signal) {
    while (g_get_monotonic_time() < end_us) {
        siginfo_t info = {0};
        int flags = WSTOPPED | WNOHANG | __WALL;
        if (waitid(P_PID, (id_t)thread->id, &info, flags | WEXITED | WNOWAIT) != 0 ||
            (info.si_pid && info.si_code != CLD_TRAPPED))
            return note_end(thread);
        if (info.si_pid && waitid(P_PID, (id_t)thread->id, &info, flags) == 0 && info.si_pid)
            return info.si_status;
        thread->meanwhile(thread->context);
        sigtimedwait(child_signal, NULL, &(struct timespec){.tv_nsec = NS_PER_MS});
    }
    errno = ETIMEDOUT;
    return 0;
}

static int await_stop(struct borrowed *thread, int64_t end_us) {
    sigset_t child_signal, before;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, &before);
    int stop = poll_stop(thread, end_us, &child_signal);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return stop;
}

static bool is_event(int stop) {
    return stop >> 8 == PTRACE_EVENT_STOP;
}

/* A signal that has stopped the thread is the program's. */
static uintptr_t signal_of(int stop) {
    return is_event(stop) || stop == SYSTEM_CALL_STOP ? 0 : (uintptr_t)stop;
}

/* This kind of stop is where the kernel delivers signals, and restarts system calls after. */
static bool await_event(struct borrowed *thread) {
    for (int stop; (stop = await_stop(thread, INT64_MAX));) {
        if (is_event(stop))
            return true;
        request(thread, PTRACE_INTERRUPT, 0, 0);
        request(thread, PTRACE_CONT, 0, signal_of(stop));
    }
    return false;
}

/* A thread can be let go only once it has stopped, however long that takes. */
static bool interrupt(struct borrowed *thread) {
    request(thread, PTRACE_INTERRUPT, 0, 0);
    return await_event(thread);
}

/* Makes a call that the stop has broken off begin again, unless a handler runs. */
static bool take_registers(struct borrowed *thread) {
    struct user_regs_struct at;
    if (!request(thread, PTRACE_GETREGS, 0, (uintptr_t)&at))
        return false;
    request(thread, PTRACE_GETSIGMASK, sizeof thread->mask, (uintptr_t)&thread->mask);
    thread->address = at.rip;
    thread->stack_pointer = at.rsp;
    thread->thread_pointer = at.fs_base;
    thread->call =
        (struct system_call){(int64_t)at.orig_rax, {at.rdi, at.rsi, at.rdx, at.r10, at.r8, at.r9}};
    if ((int64_t)at.rax == -EINTR && waits_fails_when_stopped(&thread->call)) {
        at.rax = (uint64_t)-FRAME_RESTART_UNLESS_HANDLED;
        request(thread, PTRACE_SETREGS, 0, (uintptr_t)&at);
    }
    if (!frame_is_restarting(&at))
        thread->call.number = -1;
    return true;
}

bool borrowed_stop(struct borrowed *thread, pid_t id) {
    thread->id = id;
    if (!request(thread, PTRACE_SEIZE, 0, PTRACE_O_TRACESYSGOOD)) {
        thread->id = 0;
        return false;
    }
    if (interrupt(thread) && take_registers(thread))
        return true;
    borrowed_release(thread);
    errno = ESRCH;
    return false;
}

/* Only a thread that is being killed refuses, and its end must be collected. */
void borrowed_release(struct borrowed *thread) {
    if (thread->id && !request(thread, PTRACE_DETACH, 0, 0))
        await_stop(thread, g_get_monotonic_time() + MOST_END_US);
    thread->id = 0;
}

/* The code stays, since a thread that another recorder has let go may yet return to it. */
static bool place_code(struct borrowed *thread) {
    if (thread->code)
        return true;
    struct space *space = thread->space;
    uint64_t address = space_padding(space, sizeof code);
    thread->errno_function = space_symbol(space_c_library(space), "__errno_location", NULL);
    if (address && thread->errno_function && space_write(space, address, code, sizeof code))
        thread->code = address;
    return thread->code != 0;
}

static bool save(const struct borrowed *thread, struct frame_state *state) {
    struct iovec vectors = {state->vectors, sizeof state->vectors};
    bool is_saved =
        request(thread, PTRACE_GETREGS, 0, (uintptr_t)&state->registers) &&
        request(thread, PTRACE_GETSIGMASK, sizeof state->mask, (uintptr_t)&state->mask) &&
        request(thread, PTRACE_GETREGSET, NT_X86_XSTATE, (uintptr_t)&vectors);
    state->vector_bytes = vectors.iov_len;
    return is_saved;
}

/* The registers go last: until then, a thread that is let go finds its way through the frame. */
static bool restore(const struct borrowed *thread, struct frame_state *state) {
    struct iovec vectors = {state->vectors, state->vector_bytes};
    return request(thread, PTRACE_SETREGSET, NT_X86_XSTATE, (uintptr_t)&vectors) &&
           request(thread, PTRACE_SETSIGMASK, sizeof state->mask, (uintptr_t)&state->mask) &&
           request(thread, PTRACE_SETREGS, 0, (uintptr_t)&state->registers);
}

static bool begin_call(struct borrowed *thread, const struct frame_state *state,
                       struct borrowed_call call) {
    enum { RED_ZONE_BYTES = 128, DIRECTION_FLAG = 1 << 10 };
    size_t text_bytes = call.text ? strlen(call.text) + 1 : 0;
    uint64_t text = state->registers.rsp - RED_ZONE_BYTES - text_bytes;
    struct user_regs_struct at = state->registers;
    at.rsp = frame_write(thread->space, text, state);
    at.rip = thread->code;
    at.orig_rax = UINT64_MAX;
    at.eflags &= ~(uint64_t)DIRECTION_FLAG;
    at.r13 = thread->errno_function;
    at.r14 = call.function;
    at.r15 = call.text ? text : call.arguments[0];
    at.rbp = call.arguments[1];
    uint64_t mask = state->mask | ~(UINT64_C(1) << (SET_ID_SIGNAL - 1));
    return at.rsp && (!call.text || space_write(thread->space, text, call.text, text_bytes)) &&
           request(thread, PTRACE_SETREGS, 0, (uintptr_t)&at) &&
           request(thread, PTRACE_SETSIGMASK, sizeof mask, (uintptr_t)&mask);
}

static bool await_return(struct borrowed *thread, uint64_t *result) {
    int64_t end_us = g_get_monotonic_time() + MOST_CALL_US;
    struct user_regs_struct at = {0};
    for (int stop = SYSTEM_CALL_STOP; at.rip != thread->code + TAKEN_BACK_AT;) {
        request(thread, PTRACE_SYSCALL, 0, signal_of(stop));
        stop = await_stop(thread, end_us);
        if (!stop)
            return false;
        if (stop == SYSTEM_CALL_STOP)
            request(thread, PTRACE_GETREGS, 0, (uintptr_t)&at);
    }
    *result = at.rdi;
    request(thread, PTRACE_INTERRUPT, 0, 0);
    request(thread, PTRACE_CONT, 0, 0);
    return await_event(thread);
}

bool borrowed_call(struct borrowed *thread, struct borrowed_call call, uint64_t *result,
                   struct error *err) {
    pid_t pid = thread->space->pid;
    g_autofree struct frame_state *state = memory_new(struct frame_state, 1);
    if (!place_code(thread) || !save(thread, state) || !begin_call(thread, state, call))
        return error_set(err, "process %d: cannot prepare a call in it: %s", pid,
                         g_strerror(errno));
    if (await_return(thread, result) && restore(thread, state))
        return true;
    bool is_late = errno == ETIMEDOUT;
    if (is_late)
        interrupt(thread);
    borrowed_release(thread);
    return is_late ? error_set(err,
                               "process %d: a thread has waited for %d s inside a call for the "
                               "recorder. It goes on by itself when that wait ends",
                               pid, MOST_CALL_US / G_USEC_PER_SEC)
                   : error_set(err, "process %d: has ended", pid);
}
#else
bool borrowed_stop(struct borrowed *thread, pid_t id) {
    (void)thread, (void)id;
    errno = ENOSYS;
    return false;
}

void borrowed_release(struct borrowed *thread) {
    (void)thread;
}

bool borrowed_call(struct borrowed *thread, struct borrowed_call call, uint64_t *result,
                   struct error *err) {
    (void)call, (void)result;
    return error_set(err, "process %d: calls in it need x86-64", thread->space->pid);
}
#endif
