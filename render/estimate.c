#include "render/estimate.h"

#include "base/quantity.h"
#include "model/sampled.h"

char *estimate_remark(const struct profile *profile) {
    int64_t period = profile_sample_bytes(profile);
    return period ? g_strdup_printf("estimated from a sample every %s", quantity_size(period).text)
                  : NULL;
}
