/* What a page is made from, gathered once at full detail. */
#pragma once

#include "analysis/leaks/report.h"
#include "analysis/views/functions.h"
#include "render/page/options.h"

#define NO_STACK UINT32_MAX

struct content {
    struct analysis *analysis;
    const struct page_options *options;
    struct outline outline;
    struct amount **totals; /* by metric, then by site: over the whole run */
    uint32_t *stacks;       /* by site: its stack in the outline; NO_STACK if it is left out */
    float *stack_weights;   /* by the outline's stacks: how much a reader would miss it */
    uint32_t *owners;       /* by site: the frame that answers for it in the leak report */
    float *thread_weights, *owner_weights;
    size_t owner_count;
    function_rows *functions; /* by metric; NULL until content_functions() */
    struct leak_report leaks; /* only begun: it is judged beside the series */
    struct sources sources;
};

void content_gather(struct content *content, struct analysis *analysis,
                    const struct page_options *options);
void content_free(struct content *content);

/* A metric's table of functions over the whole run, with nothing merged. */
const function_rows *content_functions(struct content *content, size_t metric);
