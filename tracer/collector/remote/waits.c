#include "tracer/collector/remote/waits.h"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* These have one number on all machines, and older headers lack them. */
enum { CALL_IO_URING_ENTER = 426, CALL_EPOLL_PWAIT2 = 441 };

static bool is_futex(const struct system_call *call, int operation) {
    return call->number == SYS_futex && ((int)call->arguments[1] & FUTEX_CMD_MASK) == operation;
}

bool waits_may_be_for_lock(const struct system_call *call) {
    return is_futex(call, FUTEX_WAIT);
}

static bool takes_input(const struct system_call *call) {
    switch (call->number) {
#ifdef __x86_64__
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
    case CALL_EPOLL_PWAIT2:
    case CALL_IO_URING_ENTER:
    case SYS_io_getevents:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_accept:
    case SYS_accept4:
    case SYS_rt_sigtimedwait:
    case SYS_semop:
    case SYS_semtimedop:
        return true;
    default:
        return false;
    }
}

bool waits_is_plain(const struct system_call *call) {
    switch (call->number) {
    case SYS_recvfrom:
        return !(call->arguments[3] & MSG_WAITALL);
    case SYS_recvmsg:
        return !(call->arguments[2] & MSG_WAITALL);
    case CALL_IO_URING_ENTER: /* one that has submitted work would come back early */
        return (unsigned)call->arguments[1] == 0;
#ifdef __x86_64__
    case SYS_poll:
    case SYS_select:
    case SYS_pause:
#endif
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
    case SYS_rt_sigsuspend:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_flock:
    case SYS_msgrcv:
    case SYS_mq_timedreceive:
        return true;
    default:
        return takes_input(call) || is_futex(call, FUTEX_WAIT_BITSET);
    }
}

bool waits_fails_when_stopped(const struct system_call *call) {
    int64_t number = call->number;
    return takes_input(call) || number == SYS_write || number == SYS_writev ||
           number == SYS_sendto || number == SYS_sendmsg || number == SYS_recvmmsg ||
           number == SYS_connect;
}
