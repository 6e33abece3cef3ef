#include "tracer/collector/censuses.h"

#include "base/quantity.h"
#include "tracer/collector/headroom.h"
#include "tracer/collector/holders.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

/* A run of a second has a few censuses, one of a day about a hundred, and the last is never more
 * than a third of the run ago. */
#define LEAST_INTERVAL_NS (250 * NS_PER_MS)
#define MOST_INTERVAL_NS (900 * NS_PER_SECOND)
#define MOST_FIRST_REST_NS (60 * NS_PER_SECOND)
#define MEMORY_CHECK_NS NS_PER_SECOND

enum {
    /* After a census, the program gets this many times as long without one. */
    REST_FACTOR = 5,
    /* And so many nanoseconds for each resident byte. Copying a page that it writes during a census
     * costs it under one for each byte, so that comes to a few percent of its time. */
    REST_NS_PER_BYTE = 15,
    /* Sampling is to cost a few percent in all, and a census is as much work as ever. So the rests
     * are this many times as long, and there is one before the first. */
    SAMPLED_REST_FACTOR = 16,
    /* What a census needs for each block, besides the pages that the program writes. */
    BYTES_PER_BLOCK = 96,
    UNPICKED_BLOCK_BYTES = 128, /* a guess at their mean size */
    NAP_NS = 20 * 1000 * 1000,
    MOST_AT_ONCE = 2, /* of all processes together, apart from their last ones */
};

static int pending_in_all;

static int64_t rest_of(const struct censuses *censuses, int64_t usual_ns) {
    return censuses->every_ns ? 0 : usual_ns * (censuses->sample_bytes ? SAMPLED_REST_FACTOR : 1);
}

void censuses_plan(struct censuses *censuses, struct channel_ring *ring, pid_t pid, int64_t now_ns,
                   int64_t rss_bytes) {
    int64_t interval_ns = censuses->every_ns
                              ? censuses->every_ns
                              : CLAMP(now_ns / 2, LEAST_INTERVAL_NS, MOST_INTERVAL_NS);
    if (!censuses->due_ns)
        censuses->due_ns = now_ns + interval_ns;
    int64_t rest_ns = rest_of(censuses, REST_NS_PER_BYTE * rss_bytes);
    bool has_rested = !censuses->sample_bytes || censuses->has_asked ||
                      now_ns >= MIN(rest_ns, MOST_FIRST_REST_NS);
    bool is_due = has_rested && now_ns >= censuses->due_ns && !censuses->pending.count &&
                  pending_in_all < MOST_AT_ONCE;
    if (is_due || now_ns - censuses->memory_checked_ns >= MEMORY_CHECK_NS) {
        /* At worst, the program writes to all its pages while the copy lives. */
        int64_t blocks =
            censuses->sample_bytes ? rss_bytes / UNPICKED_BLOCK_BYTES : (int64_t)ring->most_blocks;
        ring->lacks_memory = headroom_of(pid) < rss_bytes + blocks * BYTES_PER_BLOCK;
        censuses->memory_checked_ns = now_ns;
    }
    if (is_due) {
        ring->census_is_due = true;
        censuses->has_asked = true;
        censuses->due_ns = now_ns + MAX(interval_ns, rest_ns);
    }
}

static void list_block(void *context, uint64_t address, const struct live_block *block) {
    struct census_segment *segment = context;
    segment->blocks[segment->block_count++] = (struct census_block){
        .address = address, .size_code = block->size_code, .node = block->node};
}

static int compare_addresses(const void *a, const void *b, void *unused) {
    (void)unused;
    return ORDER(((const struct census_block *)a)->address,
                 ((const struct census_block *)b)->address);
}

/* In the fork. Its records are followed by their size, so that half of them are not taken for all.
 */
static _Noreturn void see_through(const struct live_blocks *live, int id, size_t block_room,
                                  int64_t time_ns, int64_t sample_bytes, int fd) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct census_segment *segment = channel_attach(id, census_segment_bytes(block_room));
    if (!segment || live->rows.count > block_room)
        _exit(1);
    segment->block_count = 0;
    if (!live_visit(live, list_block, segment))
        array_sort_items(segment->blocks, segment->block_count, sizeof *segment->blocks,
                         compare_addresses, NULL);
    segment->state = CENSUS_LISTED;
    channel_wake(&segment->state);
    while (segment->state == CENSUS_LISTED && !channel_is_deserted(id))
        channel_wait(&segment->state, CENSUS_LISTED, NAP_NS);
    if (segment->state != CENSUS_DONE)
        _exit(1);
    struct writer writer = {0};
    holders_write(segment, block_room, time_ns, sample_bytes, &writer);
    size_t size = writer.pending.count;
    writer_add_bytes(&writer, &size, sizeof size);
    _exit(!writer_send(fd, writer.pending.items, writer.pending.count));
}

void censuses_begin(struct censuses *censuses, const struct live_blocks *live, int segment_id,
                    size_t block_room, int64_t now_ns) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        censuses->failed++;
        return;
    }
    sigset_t all, before; /* the collector's handlers pass signals on to the program */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        see_through(live, segment_id, block_room, now_ns, censuses->sample_bytes, ends[1]);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    array_push(&censuses->pending, (struct pending_census){pid, ends[0], .began_ns = now_ns});
    pending_in_all++;
}

/* True once the pipe has ended. */
static bool receive(struct pending_census *census) {
    enum { READ_BYTES = 1 << 16 };
    for (;;) {
        array_reserve(&census->records, census->records.count + READ_BYTES);
        ssize_t size = read(census->fd, census->records.items + census->records.count, READ_BYTES);
        if (size <= 0)
            return size == 0 || (errno != EAGAIN && errno != EINTR);
        census->records.count += (size_t)size;
    }
}

static void remove_oldest(struct censuses *censuses) {
    struct pending_census *oldest = censuses->pending.items;
    close(oldest->fd);
    array_free(&oldest->records);
    memmove(oldest, oldest + 1, --censuses->pending.count * sizeof *oldest);
    pending_in_all--;
}

void censuses_collect(struct censuses *censuses, struct writer *writer, int64_t now_ns) {
    while (censuses->pending.count && receive(censuses->pending.items)) {
        const struct pending_census *census = censuses->pending.items;
        size_t size = census->records.count - sizeof size;
        if (census->records.count > sizeof size &&
            !memcmp(census->records.items + size, &size, sizeof size))
            writer_add_bytes(writer, census->records.items, size);
        else
            censuses->failed++;
        if (!censuses->every_ns)
            censuses->due_ns =
                MAX(censuses->due_ns,
                    now_ns + rest_of(censuses, REST_FACTOR * (now_ns - census->began_ns)));
        remove_oldest(censuses);
    }
}

void censuses_drop(struct censuses *censuses) {
    while (censuses->pending.count) {
        /* While the pipe is open, the fork has not been collected, so its pid is still its own. */
        if (!receive(censuses->pending.items) && censuses->pending.items->pid > 0)
            kill(censuses->pending.items->pid, SIGKILL);
        remove_oldest(censuses);
    }
    array_free(&censuses->pending);
}
