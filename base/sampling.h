/* The statistics of a heap that was sampled by bytes, with a mean period between picks. With a
 * period of 0 every block was recorded, and each function gives what it is given. */
#pragma once

#include <stdint.h>

struct sample_weight {
    int64_t bytes, blocks;
};

/* What a picked block stands for. A block of the period or more is always picked, and stands for
 * itself. `serial` tells blocks apart: it decides which way the count is rounded, without bias. */
struct sample_weight sampling_weigh(int64_t period_bytes, int64_t size, uint64_t serial);

/* The least and the most that the truth behind an estimate can be, short of a chance of about 1 in
 * 10,000. They assume small blocks, which is the worst case. */
int64_t sampling_least(int64_t period_bytes, int64_t bytes);
int64_t sampling_most(int64_t period_bytes, int64_t bytes);
