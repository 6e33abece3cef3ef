/* Why the resident size (RSS) is far from the heap, as far as the evidence tells.
 * It is about whole processes: of a selection, only the processes and the range count. */
#pragma once

#include "analysis/select/selection.h"

enum rss_cause {
    /* The heap is above the RSS. */
    RSS_UNTOUCHED,   /* held over several snapshots, and never resident */
    RSS_UNREAD_FILE, /* the same, and a mapped file is large enough to be that */
    RSS_BRIEF_PEAK,  /* the peak was too brief for the samples of the RSS */
    /* The RSS is above the heap. */
    RSS_AT_START,    /* resident at the first snapshot */
    RSS_INHERITED,   /* the same, in a forked process, which shares it with its parent */
    RSS_KEPT,        /* freed by the program, and kept by its allocator */
    RSS_BOOKKEEPING, /* block headers and the recorder's buffer can be that large */
    RSS_UNSEEN,      /* more than all the blocks that were ever freed */
    RSS_UNKNOWN,     /* unseen, or freed in many small holes: nothing tells which */
    RSS_CAUSES
};

/* A cause of no more than 1/N of its gap is not worth a sentence. */
enum { RSS_NOTABLE_SHARE = 10 };

/* The two curves at one time. */
struct rss_gap {
    bool is_far;
    int64_t time_ns, heap_bytes, rss_bytes;
};

struct rss_account {
    int64_t peak_bytes, peak_ns; /* 0 if no RSS was recorded; for several processes, of the sum */
    size_t process_count;
    struct rss_gap above, below; /* where the RSS is furthest above the heap, and below it */
    int64_t bytes[RSS_CAUSES];   /* of those gaps that are far */
    int64_t mapped_bytes;        /* how much of the heap was mappings, if `below` is far */
    int64_t file_bytes; /* the largest mapped file, if the capture tells of one that matters */
};

/* The chosen processes' epochs, summed by tick. `heap_bytes` is only what had lasted a while. */
MUST_CHECK struct epoch *rss_timeline(const struct selection *selection);

/* With `only_notable`, lesser causes may be mistaken for each other, which saves much reading. */
void rss_explain(struct rss_account *account, const struct selection *selection, bool only_notable);
