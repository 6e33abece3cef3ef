/* Whether the heap's figures are estimates. base/sampling.h has their statistics. */
#pragma once

#include "model/profile.h"

#define FACT_SAMPLE_BYTES "heap_sample_bytes" /* the mean period between picks */

/* The period by which its heap was sampled; 0 if its figures are exact. */
static inline int64_t process_sample_bytes(const struct process *process) {
    return CLAMP(facts_int(process->facts, FACT_SAMPLE_BYTES), 0, INT32_MAX);
}

/* The longest of its processes' periods. */
static inline int64_t profile_sample_bytes(const struct profile *profile) {
    int64_t longest = 0;
    for (size_t i = 0; i < profile->processes.count; i++)
        longest = MAX(longest, process_sample_bytes(profile->processes.items[i]));
    return longest;
}
