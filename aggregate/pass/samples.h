/* Metrics that a format states itself: sums of samples, and the objects that survive. */
#pragma once

#include "aggregate/pass/blocks.h"
#include "aggregate/pass/sums.h"
#include "reader/event.h"

struct sampled_metric {
    ARRAY(struct amount) by_site;
    struct sums in_epoch;
};

struct samples {
    ARRAY(struct sampled_metric) metrics;
    struct blocks objects; /* `born` holds the metric */
};

void samples_init(struct samples *samples);
void samples_free(struct samples *samples);

/* Takes an event about a sample or an object. */
void samples_add(struct samples *samples, const struct event *event);

void samples_close_epoch(struct samples *samples, struct packer *packer, int64_t epoch);
void samples_write_totals(struct samples *samples, struct packer *packer);

/* The sum of a metric's values. */
int64_t samples_total(const struct samples *samples, size_t metric);
