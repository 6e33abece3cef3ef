/* What the user has chosen, and the figures that follow from it. Each figure is worked out when it
 * is first needed, and kept until a choice that it depends on changes.
 *
 * The metric, the range and the threads are the analysis's own selection, so every view agrees with
 * the text reports, and a page written from here shows the same. */
#pragma once

#include "analysis/peak/report.h"
#include "analysis/views/branches.h"
#include "analysis/views/comparison.h"
#include "render/source.h"
#include "tui/holdings.h"
#include "tui/rows.h"

enum change {
    CHANGED_QUERY,
    CHANGED_FOLDS,  /* or the direction */
    CHANGED_METRIC, /* or `only` */
    CHANGED_SCOPE,  /* the range, or the threads */
    CHANGED_SPLIT,
};

/* All threads, one process or one thread. */
struct who {
    enum { WHO_ALL, WHO_PROCESS, WHO_THREAD } kind;
    uint32_t id;
};

struct model {
    struct analysis *analysis, *baseline;    /* the second may be NULL */
    const struct suppressions *suppressions; /* the user's, or NULL */
    struct sources sources;
    struct owners owners;
    struct filter given;   /* on the command line */
    bool is_given_by_path; /* its patterns are for reference paths, and not for code */
    bool owns_filter;      /* the selection's is made from that one, `who` and `only` */
    struct who who;
    bool *only; /* by site: those of one leak; or NULL. The leak report does not go by it */
    struct folds folds;
    bool inverted;
    bool is_moment; /* the range is a cursor, and the leak report covers the run up to it */
    GString *query;
    unsigned generation; /* counts changes */

    unsigned ready; /* which of the following are up to date */
    struct outline outline;
    uint32_t *site_stacks;
    struct function_index index;
    struct folding folding;
    struct amount *by_site, *by_stack, total;
    struct branches branches;
    function_rows functions;
    struct leak_report leaks;
    leak_row_array leak_rows;
    worker_row_array workers;
    bool *matching_lines, *matching_findings; /* by rank: a stack of theirs has the query */
    struct peak_report peak;
    struct holdings *holdings;
    struct comparison comparison;
    ARRAY(bool) matched;      /* by frame */
    bool is_query_too_costly; /* so nothing matches */
};

void model_init(struct model *model, struct analysis *analysis, struct analysis *baseline,
                const struct suppressions *suppressions, enum source_policy policy);
void model_free(struct model *model);

/* To be called after changing a field above, or the analysis's selection. */
void model_changed(struct model *model, enum change change);

void model_choose(struct model *model, struct who who);

struct amount model_total(struct model *model);
struct branches *model_branches(struct model *model); /* of the stacks that match the query */
const function_rows *model_functions(struct model *model);
const struct leak_report *model_leaks(struct model *model);
const leak_row_array *model_leak_rows(struct model *model);
const worker_row_array *model_workers(struct model *model); /* whoever is chosen */
const struct peak_report *model_peak(struct model *model);  /* whatever the metric */
const struct holdings *model_holdings(struct model *model); /* if the metric is by path */

/* Whether the metric comes from censuses, and none was taken by the end of the range. */
bool model_is_uncounted(const struct model *model);

/* How many processes are chosen. */
size_t model_process_count(const struct model *model);

/* NULL if the baseline lacks the metric. It is for all the threads that the command chose. */
const struct comparison *model_comparison(struct model *model);

/* Gives the baseline the range with the same times. */
void model_align_baseline(struct model *model);

void model_neighbours(struct model *model, uint32_t function, function_rows *callers,
                      function_rows *callees);

/* Of the sites whose stack has the function, the one that holds most; NO_SITE if none holds any. */
uint32_t model_heaviest_site(struct model *model, uint32_t function);

/* Replaces the content of *frames with a site's, outermost first. */
void model_unwind(struct model *model, uint32_t site, id_array *frames);

/* Whether pattern_search() finds the query in the frame's name, file or place. */
bool model_matches(struct model *model, uint32_t frame);

/* Whether it finds it in any frame of the row's stacks. */
bool model_leak_row_matches(struct model *model, const struct leak_row *row);

static inline uint32_t model_function(struct model *model, uint32_t frame) {
    return outline_group(&model->analysis->classifier, frame, GROUP_FUNCTION);
}
