/* Takes back the verdicts on a sampled curve that chance could have given. */
#pragma once

#include "analysis/leaks/curves.h"
#include "analysis/leaks/judgement.h"

/* `found` is what the curve's points from `start` to `length` seem to say. What they cannot show
 * becomes VERDICT_UNJUDGED. A curve that was not sampled keeps its verdict. */
struct judgement chance_review(struct judgement found, const struct curve *curve, size_t start,
                               size_t length);

/* The most growth that a sampled run can have without any line being seen to grow. */
int64_t chance_unseen_growth(int64_t sample_bytes, int64_t held_bytes);
