#include "reader/tracer/labels.h"

static size_t size_of(const struct capture *capture, uint32_t set) {
    size_t size = 0;
    for (; set; set = capture->labels.items[set].parent)
        size++;
    return size;
}

/* The set with that key changed, or gone if the value is 0. Keys are kept in the order of their
 * names' ids, so that equal sets are one. */
static uint32_t with_label(struct capture *capture, uint32_t set, uint32_t key, uint32_t value) {
    struct label later[2 * TRACE_MOST_LABELS]; /* a thread's and the shared ones */
    size_t count = 0;
    for (; set && capture->labels.items[set].key >= key; set = capture->labels.items[set].parent)
        if (capture->labels.items[set].key != key)
            later[count++] = capture->labels.items[set];
    if (value)
        set = capture_label(capture, (struct label){.parent = set, .key = key, .value = value});
    while (count--) {
        later[count].parent = set;
        set = capture_label(capture, later[count]);
    }
    return set;
}

static void merge(struct tracer_labels *labels, struct thread_labels *thread) {
    struct capture *capture = labels->capture;
    thread->shared = labels->shared;
    thread->all = labels->shared ? labels->shared : thread->own;
    for (uint32_t at = labels->shared ? thread->own : 0; at; at = capture->labels.items[at].parent)
        thread->all = with_label(capture, thread->all, capture->labels.items[at].key,
                                 capture->labels.items[at].value);
}

bool tracer_labels_take(struct tracer_labels *labels, const struct trace_record *record) {
    struct capture *capture = labels->capture;
    struct thread_labels *thread = NULL;
    if (record->numbers[0]) {
        uint32_t index = capture_thread(capture, record->numbers[0]);
        array_resize(&labels->by_thread, capture->thread_ids.count);
        thread = &labels->by_thread.items[index];
    }
    const struct trace_text *key = &record->texts[0], *value = &record->texts[1];
    uint32_t *set = thread ? &thread->own : &labels->shared, changed = 0;
    if (key->size) {
        uint32_t name = capture_name(capture, key->bytes, key->size);
        changed = with_label(capture, *set, name,
                             value->size ? capture_name(capture, value->bytes, value->size) : 0);
    }
    if (size_of(capture, changed) > TRACE_MOST_LABELS)
        return stream_invalid(labels->stream, "more than the limit of %d labels on a thread",
                              TRACE_MOST_LABELS);
    *set = changed;
    if (thread)
        merge(labels, thread);
    return capture_within_limits(capture, labels->stream);
}

uint32_t tracer_labels_of(struct tracer_labels *labels, uint32_t thread) {
    if (thread >= labels->by_thread.count)
        return labels->shared;
    struct thread_labels *found = &labels->by_thread.items[thread];
    if (found->shared != labels->shared)
        merge(labels, found);
    return found->all;
}

void tracer_labels_clear(struct tracer_labels *labels) {
    labels->shared = 0;
    array_free(&labels->by_thread);
}
