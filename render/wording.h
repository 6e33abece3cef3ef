/* Sentences that the text reports, the terminal UI and the page have in common. */
#pragma once

#include "analysis/leaks/leak_lines.h"
#include "base/quantity.h"

/* "at the peak", "left at the end", "of CPU time"; with the range if there is one. */
MUST_CHECK char *wording_selection(const struct selection *selection);

/* "BLOCKS", "SAMPLES"; "" if its counts only repeat its values. */
struct quantity wording_counts_heading(const struct metric *metric);

/* Its pid; or its file's name, if the format has no pids. */
MUST_CHECK char *wording_process(const struct process *process);

/* "service.py, 2.9 s, complete" */
MUST_CHECK char *wording_run(const struct profile *profile);

/* "out.bin: service.py, 2.9 s, complete." */
MUST_CHECK char *wording_capture(const struct profile *profile);

/* "Peak 80.4 MB at 1.3 s (80% in spike)."; "" for a profile without one. */
MUST_CHECK char *wording_peak(const struct analysis *analysis, const struct leak_lines *leak_lines);

/* "1 site is still growing." */
MUST_CHECK char *wording_growth(const struct leak_lines *leak_lines);

#define WORDING_CACHE_CAVEAT                                                                       \
    "A cache that is still filling grows too; a longer run tells them apart."
#define WORDING_LOST "was lost: nothing points to it at the last census"

/* How to see into pymalloc's arenas; NULL unless they are one of the leak lines. */
MUST_CHECK char *wording_arenas(const struct leak_lines *leak_lines);

/* Why a curve is called growing, as a phrase. */
MUST_CHECK char *wording_growing(struct judgement found);

/* Why a leak line has its verdict, as a phrase. */
MUST_CHECK char *wording_reason(const struct leak_lines *leak_lines,
                                const struct leak_line *leak_line);

/* "4.0 MB in 1,200 blocks of about 3.3 kB"; or in whatever else the profile counts. */
MUST_CHECK char *wording_blocks(const struct profile *profile, struct amount left);

/* What the gap between the heap and the resident size can mean; NULL if there is no RSS. */
MUST_CHECK char *wording_rss_gap(const struct profile *profile);

/* A function's name without its parameters and template arguments, if it has any. */
MUST_CHECK char *wording_short_name(const char *function);

/* "name  file:line" in at most `width` columns. The path is shortened before the name is. A
 * reference is shown as its whole path. */
MUST_CHECK char *wording_label(struct classifier *classifier, uint32_t frame, size_t width,
                               size_t *name_bytes);

/* `width` bars, each as high as the most that was held in its part of the run. */
MUST_CHECK char *wording_spark(const int64_t spark[SPARK_POINTS], size_t width, bool unicode);
