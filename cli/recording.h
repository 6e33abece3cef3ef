/* What `record` and `attach` share: their options, the collector that those give, and the last
 * words.
 */
#pragma once

#include "cli/options.h"
#include "tracer/collector/collector.h"

struct record_settings {
    const char *path;
    bool force, cpu, wall, follow_fork, quiet, native, no_python_allocators, no_census;
    int64_t rate_hz, census_every_ns, delay_ns, duration_ns, sample_bytes;
    bool ignore_seccomp; /* of attach */
};

extern const struct option_group record_options;

/* Fills in the usual path, too. */
MUST_CHECK bool recording_check(struct record_settings *settings, struct error *err);

/* Makes the shared memory, and opens the capture. */
MUST_CHECK bool recording_open(const struct record_settings *settings, struct collector *collector,
                               struct error *err);

/* Says what was written, and what to do with it. */
void recording_report(const struct record_settings *settings, const struct collector *collector,
                      const char *program);
