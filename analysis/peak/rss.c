#include "analysis/peak/rss.h"

#include "analysis/leaks/resident.h"
#include "analysis/select/amounts.h"
#include "analysis/select/peaks.h"

enum {
    /* An interpreter with its libraries and a recorder is resident by about this much. */
    FAR_BYTES = 32 << 20,
    /* A gap under 1/N of the higher curve's peak would not change how much memory a program is
       given. */
    FAR_SHARE = 4,
    /* What malloc adds to a block: a size, and padding to 16 bytes. */
    BLOCK_OVERHEAD_BYTES = 16,
    /* A smaller remainder is not worth reading a process's sites for. */
    NOTABLE_BYTES = 1 << 20,
    /* Touching or giving back a large block takes a while, so the RSS lags the heap by so many
       epochs. */
    LAG_EPOCHS = 2,
    /* Mappings that are under 1/N of the heap's peak cannot move the blocks' own peak by much. */
    MAPPED_SHARE = 64,
};

static bool is_far(int64_t gap_bytes, int64_t peak_bytes) {
    return gap_bytes >= MAX(FAR_BYTES, peak_bytes / FAR_SHARE);
}

/* The most that the heap held in the epoch, or so shortly before that the RSS may still show it. */
static int64_t recent_heap(const struct process *process, size_t epoch) {
    int64_t most = 0;
    for (size_t i = epoch - MIN(epoch, LAG_EPOCHS); i <= epoch; i++)
        most = MAX(most, resident_plausible(process->epochs.items[i].peak_bytes));
    return most;
}

/* What the heap held at several snapshots in a row, which left time to touch it. The last epoch
 * ends with the run, and not with a sample of the RSS. */
static int64_t lasting_heap(const struct process *process, size_t epoch) {
    if (epoch < LAG_EPOCHS || epoch + 1 == process->epochs.count)
        return 0;
    int64_t least = INT64_MAX;
    for (size_t i = epoch - LAG_EPOCHS; i <= epoch; i++)
        least = MIN(least, resident_plausible(process->epochs.items[i].heap_bytes));
    return least;
}

static struct epoch as_recorded(const struct process *process, size_t epoch) {
    const struct epoch *found = &process->epochs.items[epoch];
    return (struct epoch){.heap_bytes = lasting_heap(process, epoch),
                          .peak_bytes = resident_plausible(found->peak_bytes),
                          .rss_bytes = resident_plausible(found->rss_bytes)};
}

static struct epoch with_lag(const struct process *process, size_t epoch) {
    struct epoch figures = as_recorded(process, epoch);
    figures.peak_bytes = recent_heap(process, epoch);
    return figures;
}

static void add_figures(struct epoch *sum, struct epoch more, int64_t sign) {
    sum->heap_bytes += sign * more.heap_bytes;
    sum->peak_bytes += sign * more.peak_bytes;
    sum->rss_bytes += sign * more.rss_bytes;
}

static struct epoch *sum_by_tick(const struct selection *selection,
                                 struct epoch (*figures)(const struct process *, size_t)) {
    const struct profile *profile = selection->profile;
    struct epoch *sums = memory_new(struct epoch, profile->ticks.count + 1);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        size_t first = process->first_tick;
        for (size_t epoch = 0;
             filter_has_process(&selection->filter, i) && epoch < process->epochs.count; epoch++) {
            add_figures(&sums[first], figures(process, epoch), 1);
            first = process->end_ticks.items[epoch] + 1;
            add_figures(&sums[first], figures(process, epoch), -1);
        }
    }
    for (size_t tick = 0; tick < profile->ticks.count; tick++) {
        sums[tick].end_ns = profile->ticks.items[tick].end_ns;
        add_figures(&sums[tick + 1], sums[tick], 1);
    }
    return sums;
}

struct epoch *rss_timeline(const struct selection *selection) {
    return sum_by_tick(selection, as_recorded);
}

/* Selects a process's blocks: all that it allocated but for mappings, which go back to the system
 * as they are unmapped. */
static struct selection select_blocks(const struct selection *selection, size_t index) {
    const struct profile *profile = selection->profile;
    const struct process *process = profile->processes.items[index];
    struct filter filter = {.processes = memory_new(bool, profile->processes.count),
                            .sites = memory_new(bool, profile->sites.count)};
    filter.processes[index] = true;
    for (uint32_t site = process->first_site; site < process->first_site + process->site_count;
         site++)
        filter.sites[site] = profile_context(profile, site)->allocator != ALLOCATOR_MMAP;
    return (struct selection){profile, selection->metric, .filter = filter};
}

/* What a process's blocks held in a tick, at the moment that `peaks` has for it. */
static struct amount held_in(const struct peaks *peaks, const struct selection *blocks,
                             size_t index, size_t tick) {
    g_autofree struct amount *amounts = memory_new(struct amount, blocks->profile->sites.count);
    amounts_add_peak(peaks, index, tick, amounts);
    struct amount sum = {0};
    for (size_t site = 0; site < blocks->profile->sites.count; site++)
        if (filter_has_site(&blocks->filter, site))
            amount_add(&sum, amounts[site]);
    return sum;
}

static int64_t with_overhead(struct amount blocks) {
    return resident_plausible(blocks.value) +
           resident_plausible(blocks.count) * BLOCK_OVERHEAD_BYTES;
}

static void explain(int64_t *bytes, enum rss_cause cause, int64_t *rest, int64_t most) {
    int64_t taken = CLAMP(most, 0, *rest);
    bytes[cause] += taken;
    *rest -= taken;
}

/* Freed memory can be resident only if it was resident when it was in use. */
static int64_t resident_by(const struct process *process, size_t epoch) {
    int64_t most = 0;
    for (size_t i = 0; i <= MIN(epoch + LAG_EPOCHS, process->epochs.count - 1); i++)
        most = MAX(most, as_recorded(process, i).rss_bytes);
    return most;
}

static void explain_by_blocks(int64_t *bytes, const struct selection *selection, size_t index,
                              size_t tick, int64_t *rest, int64_t start_bytes) {
    const struct process *process = selection->profile->processes.items[index];
    struct selection blocks = select_blocks(selection, index);
    struct selection whole = blocks;
    whole.filter.sites = NULL;
    struct range so_far = {process->first_tick, tick};
    struct peaks peaks;
    peaks_find(&peaks, &whole);
    size_t peak_tick = peaks_highest(&peaks, so_far);
    struct amount then = held_in(&peaks, &blocks, index, peak_tick);
    if (peaks.bytes[peak_tick] - then.value > peaks.bytes[peak_tick] / MAPPED_SHARE) {
        peaks_free(&peaks);
        peaks_find(&peaks, &blocks); /* this reads all of the process's entries */
        peak_tick = peaks_highest(&peaks, so_far);
        then = held_in(&peaks, &blocks, index, peak_tick);
    }
    struct amount now = tick == peak_tick ? then : held_in(&peaks, &blocks, index, tick);
    int64_t touched = resident_by(process, ticks_epoch(process, peak_tick)) - start_bytes;
    explain(bytes, RSS_KEPT, rest, MIN(with_overhead(then), touched) - with_overhead(now));
    explain(bytes, RSS_BOOKKEEPING, rest, with_overhead(now) - resident_plausible(now.value));
    peaks_free(&peaks);
    selection_free(&blocks);
}

static void explain_excess(int64_t *bytes, const struct selection *selection, size_t index,
                           size_t tick, bool only_notable) {
    const struct process *process = selection->profile->processes.items[index];
    size_t epoch = ticks_epoch(process, tick);
    struct epoch now = with_lag(process, epoch), first = as_recorded(process, 0);
    int64_t rest = MAX(now.rss_bytes - now.peak_bytes, 0);
    int64_t start_bytes = MAX(first.rss_bytes - first.peak_bytes, 0);
    explain(bytes, process->is_fork_child ? RSS_INHERITED : RSS_AT_START, &rest, start_bytes);
    bool matters = !only_notable || rest > (now.rss_bytes - now.peak_bytes) / RSS_NOTABLE_SHARE;
    if (matters && rest >= NOTABLE_BYTES && process->traces_heap)
        explain_by_blocks(bytes, selection, index, tick, &rest, start_bytes);
    explain(bytes, RSS_BOOKKEEPING, &rest, resident_recorder_bytes(process));
    int64_t ever_freed = resident_plausible(facts_int(process->facts, FACT_ALLOCATED_BYTES)) -
                         resident_plausible(process->epochs.items[epoch].heap_bytes) -
                         bytes[RSS_KEPT];
    bool could_be_holes = !process->traces_heap || ever_freed >= rest / 2;
    explain(bytes, could_be_holes ? RSS_UNKNOWN : RSS_UNSEEN, &rest, rest);
}

static void find_excess(struct rss_account *account, const struct selection *selection,
                        bool only_notable) {
    const struct profile *profile = selection->profile;
    g_autofree struct epoch *ticks = sum_by_tick(selection, with_lag);
    size_t widest = selection->range.first;
    for (size_t tick = widest; tick <= selection->range.last; tick++)
        if (ticks[tick].rss_bytes - ticks[tick].peak_bytes >
            ticks[widest].rss_bytes - ticks[widest].peak_bytes)
            widest = tick;
    struct epoch at = ticks[widest];
    account->above = (struct rss_gap){is_far(at.rss_bytes - at.peak_bytes, account->peak_bytes),
                                      at.end_ns, at.peak_bytes, at.rss_bytes};
    for (size_t i = 0; account->above.is_far && i < profile->processes.count; i++) {
        if (!filter_has_process(&selection->filter, i) ||
            !ticks_alive(profile->processes.items[i], widest))
            continue;
        int64_t bytes[RSS_CAUSES] = {0};
        explain_excess(bytes, selection, i, widest, only_notable);
        for (size_t cause = 0; cause < RSS_CAUSES; cause++)
            account->bytes[cause] += bytes[cause];
    }
}

static int64_t mapped_at(const struct selection *selection, size_t tick) {
    const struct profile *profile = selection->profile;
    struct selection whole = {
        profile, selection->metric, {tick, tick}, .filter.processes = selection->filter.processes};
    g_autofree struct amount *amounts = selection_amounts(&whole);
    int64_t sum = 0;
    for (uint32_t site = 0; site < profile->sites.count; site++)
        if (profile_context(profile, site)->allocator == ALLOCATOR_MMAP)
            sum += amounts[site].value;
    return sum;
}

/* The heap is held against the highest RSS of all, since a block is touched after it is made. */
static void find_shortfall(struct rss_account *account, const struct selection *selection,
                           const struct epoch *ticks) {
    const struct profile *profile = selection->profile;
    size_t held = selection->range.first, highest = held;
    for (size_t tick = held; tick <= selection->range.last; tick++) {
        held = ticks[tick].heap_bytes > ticks[held].heap_bytes ? tick : held;
        highest = ticks[tick].peak_bytes > ticks[highest].peak_bytes ? tick : highest;
    }
    int64_t rss = account->peak_bytes;
    account->below =
        (struct rss_gap){is_far(ticks[highest].peak_bytes - rss, ticks[highest].peak_bytes),
                         ticks[highest].end_ns, ticks[highest].peak_bytes, rss};
    if (!account->below.is_far)
        return;
    int64_t rest = ticks[highest].peak_bytes - rss, files = 0;
    int64_t absent = MAX(ticks[held].heap_bytes - rss, 0);
    for (size_t i = 0; i < profile->processes.count; i++)
        if (filter_has_process(&selection->filter, i))
            files += resident_plausible(
                facts_int(profile->processes.items[i]->facts, FACT_LARGEST_FILE_MAPPING));
    account->mapped_bytes = mapped_at(selection, held);
    explain(account->bytes, RSS_UNREAD_FILE, &rest, MIN(MIN(files, account->mapped_bytes), absent));
    explain(account->bytes, RSS_UNTOUCHED, &rest, absent - account->bytes[RSS_UNREAD_FILE]);
    explain(account->bytes, RSS_BRIEF_PEAK, &rest, rest);
}

/* Mappings count in the heap, so a file that is read raises both curves alike. */
static void find_files(struct rss_account *account, const struct selection *selection) {
    const struct profile *profile = selection->profile;
    for (size_t i = 0; i < profile->processes.count; i++) {
        if (!filter_has_process(&selection->filter, i))
            continue;
        int64_t bytes = facts_int(profile->processes.items[i]->facts, FACT_LARGEST_FILE_MAPPING);
        account->process_count++;
        if (is_far(bytes, account->peak_bytes))
            account->file_bytes = MAX(account->file_bytes, bytes);
    }
}

void rss_explain(struct rss_account *account, const struct selection *selection,
                 bool only_notable) {
    *account = (struct rss_account){0};
    g_autofree struct epoch *timeline = rss_timeline(selection);
    for (size_t tick = selection->range.first; tick <= selection->range.last; tick++) {
        if (timeline[tick].rss_bytes > account->peak_bytes) {
            account->peak_bytes = timeline[tick].rss_bytes;
            account->peak_ns = timeline[tick].end_ns;
        }
    }
    if (account->peak_bytes == 0)
        return;
    find_files(account, selection);
    find_excess(account, selection, only_notable);
    find_shortfall(account, selection, timeline);
}
