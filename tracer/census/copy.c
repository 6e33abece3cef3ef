#include "tracer/census/copy.h"

#include "tracer/census/guard.h"
#include "tracer/census/python/census.h"
#include "tracer/census/roots.h"
#include "tracer/census/scan.h"
#include "tracer/census/unrecorded.h"
#include "tracer/process.h"
#include "tracer/transport/ring.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>

enum {
    NAP_NS = 100 * 1000 * 1000,
    MOST_NAPS = 300, /* for the collector's list, which takes a second for 100 million blocks */
    /* The copy ends itself if it has hung: a census takes some seconds for each 10 million blocks.
     */
    LEAST_CPU_SECONDS = 30,
    BLOCKS_PER_CPU_SECOND = 200000,
    WALL_TO_CPU = 10,
};

static void volunteer_for_oom_killer(void) {
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0 && write(fd, "1000", strlen("1000")) < 0)
        errno = 0;
    close(fd);
}

static void end_after(int timer, int number, time_t seconds) {
    sigset_t open;
    sigemptyset(&open);
    sigaddset(&open, number);
    next.sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    next.sigprocmask(SIG_UNBLOCK, &open, NULL);
    setitimer(timer, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

static void allow_time(size_t blocks) {
    time_t seconds = LEAST_CPU_SECONDS + (time_t)(blocks / BLOCKS_PER_CPU_SECOND);
    end_after(ITIMER_PROF, SIGPROF, seconds);
    end_after(ITIMER_REAL, SIGALRM, WALL_TO_CPU * seconds);
}

static void leave_program(const struct copy_order *order) {
    if (!descriptors_leave()) /* it shares the program's, so it never has a file open by itself */
        next._exit(1);
    setsid();
    shmdt(ring_control()); /* or the collector would take this for a daemon */
    if (order->is_recorders_child)
        next.prctl(PR_SET_PDEATHSIG, SIGKILL);
    next.prctl(PR_SET_NAME, "tracekit-census");
    volunteer_for_oom_killer();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    allow_time(order->block_room);
}

int copy_run(void *untyped) {
    const struct copy_order *order = untyped;
    struct census_segment *segment = order->segment;
    leave_program(order);
    struct root_context roots = {maps_read(), &order->registers,
                                 .has_other_allocator = order->has_other_allocator};
    guard_install();
    for (int naps = 0; segment->state == CENSUS_EMPTY && naps < MOST_NAPS; naps++)
        channel_wait(&segment->state, CENSUS_EMPTY, NAP_NS);
    if (segment->state == CENSUS_LISTED) {
        struct block_list list = {segment->blocks, segment->block_count, .is_whole = true};
        if (!order->has_all_blocks)
            list = unrecorded_find(segment, &roots.mappings,
                                   order->walks_python && process.traces_python_allocators);
        roots.has_all_blocks = list.is_whole;
        roots.misses_frees = order->misses_frees || list.has_freed;
        graph_open(segment, order->block_room, list.blocks, list.count);
        allow_time(list.count + order->block_room);
        scan_open();
        if (order->walks_python && python_census(&roots.mappings))
            segment->flags |= TRACE_CENSUS_PYTHON;
        segment->flags |= roots_scan(&roots) ? TRACE_CENSUS_TELLS_LOST : 0;
        if (segment->flags & TRACE_CENSUS_PYTHON)
            python_census_type_rest();
        if (!order->has_all_blocks)
            unrecorded_report(list, segment);
        segment->state = CENSUS_DONE;
        channel_wake(&segment->state);
    }
    syscall(SYS_exit_group, 0);
    return 0;
}
