/* What a page is made from, gathered once at full detail. */
#pragma once

#include "analysis/leaks/report.h"
#include "analysis/peak/rss.h"
#include "analysis/views/calls.h"
#include "render/page/options.h"

#define NO_STACK UINT32_MAX

/* A metric over the whole run, with nothing merged. */
struct function_tables {
    function_rows functions; /* the largest total first */
    call_rows calls;
};

struct content {
    struct analysis *analysis;
    const struct page_options *options;
    struct outline outline;
    struct amount **totals; /* by metric, then by site: over the whole run */
    uint32_t *stacks;       /* by site: its stack in the outline; NO_STACK if it is left out */
    float *stack_weights;   /* by the outline's stacks: how much a reader would miss it */
    bool *only_imports; /* by the outline's stacks: it is library code that only imports reach */
    uint32_t *owners;   /* by site: the frame that answers for it in the leak report */
    float *thread_weights, *owner_weights;
    float *frame_weights; /* of the stacks that have it; a metric's whole weighs about 1 */
    size_t frame_count;   /* of those two lists by frame */
    struct function_tables *tables; /* by metric; NULL until content_tables() */
    struct leak_report leaks;       /* only begun: it is explained beside a draft's work */
    struct rss_account rss;         /* likewise */
    struct sources sources;
};

void content_gather(struct content *content, struct analysis *analysis,
                    const struct page_options *options);
void content_free(struct content *content);

/* Adds each site's share of the values, and of the counts. */
void content_weigh(float *weights, const struct amount *amounts, size_t count, float importance);

const struct function_tables *content_tables(struct content *content, size_t metric);
