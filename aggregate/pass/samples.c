#include "aggregate/pass/samples.h"

#include "store/store.h"

void samples_init(struct samples *samples) {
    *samples = (struct samples){0};
    blocks_init(&samples->objects);
}

void samples_free(struct samples *samples) {
    for (size_t i = 0; i < samples->metrics.count; i++) {
        array_free(&samples->metrics.items[i].by_site);
        sums_free(&samples->metrics.items[i].in_epoch);
    }
    array_free(&samples->metrics);
    blocks_free(&samples->objects);
}

static struct sampled_metric *add(struct samples *samples, size_t index, struct entry entry) {
    if (index >= samples->metrics.count)
        array_resize(&samples->metrics, index + 1);
    struct sampled_metric *metric = &samples->metrics.items[index];
    if (entry.site >= metric->by_site.count)
        array_resize(&metric->by_site, (size_t)entry.site + 1);
    amount_add(&metric->by_site.items[entry.site], entry.amount);
    return metric;
}

void samples_add(struct samples *samples, const struct event *event) {
    if (event->kind == EVENT_SAMPLE || event->kind == EVENT_TIMED_SAMPLE) {
        struct entry entry = {.site = event->site, .amount = {event->value, event->count}};
        struct sampled_metric *metric = add(samples, event->metric, entry);
        if (event->kind == EVENT_TIMED_SAMPLE)
            sums_add(&metric->in_epoch, (struct sum_key){.site = entry.site}, entry.amount);
        return;
    }
    struct blocks *objects = &samples->objects;
    blocks_reserve(objects, 1);
    blocks_expect(objects, event->address, 0);
    uint64_t *content = blocks_claim(objects, blocks_home(objects, event->address), event->address);
    if (*content)
        blocks_take(objects, content);
    if (event->kind == EVENT_OBJECT_NEW)
        blocks_put(objects, content, (struct block){.site = event->site, .born = event->metric});
}

void samples_close_epoch(struct samples *samples, struct packer *packer, int64_t epoch) {
    for (size_t i = 0; i < samples->metrics.count; i++)
        sums_flush(&samples->metrics.items[i].in_epoch, packer,
                   (struct entry_key){ENTRY_CHANGE, METRIC_ID_FIRST_SAMPLED + (int64_t)i, epoch});
}

static void add_surviving_object(void *samples, uint64_t address G_GNUC_UNUSED,
                                 struct block object) {
    add(samples, object.born, (struct entry){.site = object.site, .amount = {1, 1}});
}

void samples_write_totals(struct samples *samples, struct packer *packer) {
    blocks_drain(&samples->objects, add_surviving_object, samples);
    for (size_t i = 0; i < samples->metrics.count; i++) {
        const struct sampled_metric *metric = &samples->metrics.items[i];
        packer_begin(packer, (struct entry_key){ENTRY_TOTAL, METRIC_ID_FIRST_SAMPLED + (int64_t)i,
                                                NO_EPOCH});
        for (uint32_t site = 0; site < metric->by_site.count; site++)
            packer_add(packer, (struct entry){site, 0, metric->by_site.items[site]});
    }
}

int64_t samples_total(const struct samples *samples, size_t metric) {
    int64_t total = 0;
    if (metric < samples->metrics.count)
        for (size_t i = 0; i < samples->metrics.items[metric].by_site.count; i++)
            total += samples->metrics.items[metric].by_site.items[i].value;
    return total;
}
