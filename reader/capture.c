#include "reader/capture.h"

#include "base/quantity.h"
#include "model/limits.h"

void capture_init(struct capture *capture) {
    *capture = (struct capture){0};
    catalog_init(&capture->catalog);
    native_init(&capture->native);
    capture_thread(capture, 0);
    array_push(&capture->labels, (struct label){.parent = TABLE_ABSENT});
}

void capture_free(struct capture *capture) {
    catalog_free(&capture->catalog);
    native_free(&capture->native);
    table_free(&capture->thread_ids);
    array_free(&capture->thread_names);
    table_free(&capture->thread_keys);
    array_free(&capture->threads_by_key);
    table_free(&capture->labels);
    table_free(&capture->contexts);
    table_free(&capture->sites);
    array_free(&capture->metrics);
    array_free(&capture->censuses);
    array_free(&capture->held);
    facts_free(&capture->facts);
}

uint32_t capture_name(struct capture *capture, const char *bytes, size_t size) {
    size_t known = capture->catalog.names.texts.count;
    uint32_t name = names_intern_bytes(&capture->catalog.names, bytes, size);
    if (name == known)
        capture->text_bytes += size;
    return name;
}

uint32_t capture_thread(struct capture *capture, uint64_t thread_id) {
    uint32_t thread = table_intern(&capture->thread_ids, &thread_id);
    array_resize(&capture->thread_names, capture->thread_ids.count);
    return thread;
}

uint32_t capture_context(struct capture *capture, struct context context) {
    return table_intern(&capture->contexts, &context);
}

uint32_t capture_site(struct capture *capture, struct capture_site site) {
    return table_intern(&capture->sites, &site);
}

uint16_t capture_metric(struct capture *capture, const char *name, const char *unit, bool timed) {
    struct names *names = &capture->catalog.names;
    struct capture_metric metric = {
        .name = names_intern(names, name), .unit = names_intern(names, unit), .timed = timed};
    for (size_t i = 0; i < capture->metrics.count; i++)
        if (capture->metrics.items[i].name == metric.name)
            return (uint16_t)i;
    array_push(&capture->metrics, metric);
    return (uint16_t)(capture->metrics.count - 1);
}

uint32_t capture_label(struct capture *capture, struct label label) {
    return table_intern(&capture->labels, &label);
}

/* The thread that a key stands for. A new key gets `thread`, or with 0 a new thread. */
static uint32_t thread_of_key(struct capture *capture, struct thread_key key, uint32_t thread) {
    uint32_t index = table_intern(&capture->thread_keys, &key);
    if (index < capture->threads_by_key.count)
        return capture->threads_by_key.items[index];
    if (!thread) {
        thread = (uint32_t)capture->thread_ids.count;
        array_push(&capture->thread_ids, key.id);
        array_push(&capture->thread_names, 0);
    }
    capture->thread_names.items[thread] = (uint32_t)key.name;
    capture->row_text_bytes += strlen(names_text(&capture->catalog.names, (uint32_t)key.name));
    array_push(&capture->threads_by_key, thread);
    return thread;
}

uint32_t capture_named_thread(struct capture *capture, uint64_t thread_id, uint32_t name) {
    /* Samples without a name belong to the first thread of their id. */
    uint32_t first = thread_id ? thread_of_key(capture, (struct thread_key){thread_id, 0}, 0) : 0;
    if (!name)
        return first;
    return thread_of_key(capture, (struct thread_key){thread_id, name},
                         capture->thread_names.items[first] ? 0 : first);
}

bool capture_sample(struct capture *capture, struct stream *stream, uint32_t site, uint16_t metric,
                    int64_t value, int64_t count) {
    struct capture_metric *found = &capture->metrics.items[metric];
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (magnitude > LIMIT_METRIC_SUM - found->magnitude)
        return stream_invalid(stream, "the values of '%s' add up to more than the limit of 2^62",
                              names_text(&capture->catalog.names, found->name));
    found->magnitude += magnitude;
    found->has_negative_values |= value < 0;
    if (value || count)
        capture_emit(capture,
                     (struct event){.kind = found->timed ? EVENT_TIMED_SAMPLE : EVENT_SAMPLE,
                                    .site = site,
                                    .metric = metric,
                                    .value = value,
                                    .count = count});
    return true;
}

bool capture_depth_allowed(struct stream *stream, uint64_t depth) {
    return depth <= LIMIT_STACK_DEPTH ||
           stream_invalid(stream, "a stack is deeper than the limit of %s frames",
                          quantity_count(LIMIT_STACK_DEPTH).text);
}

/* Adds up the bytes of the names in new frames and labels. A store repeats a name in every row
 * that has it, so a few long names can make it huge. */
static void measure_new_rows(struct capture *capture) {
    const struct catalog *catalog = &capture->catalog;
    while (capture->measured_frames < catalog->frames.count) {
        uint32_t frame = (uint32_t)capture->measured_frames++;
        capture->row_text_bytes += strlen(catalog_function(catalog, frame)) +
                                   strlen(catalog_file(catalog, frame)) +
                                   strlen(catalog_module(catalog, frame));
    }
    while (capture->measured_labels < capture->labels.count) {
        const struct label *label = &capture->labels.items[capture->measured_labels++];
        capture->row_text_bytes += strlen(names_text(&catalog->names, label->key)) +
                                   strlen(names_text(&catalog->names, label->value)) +
                                   strlen(names_text(&catalog->names, label->unit));
    }
}

bool capture_within_limits(struct capture *capture, struct stream *stream) {
    measure_new_rows(capture);
    const struct {
        size_t count, limit;
        const char *what;
    } tables[] = {
        {capture->catalog.stacks.count, LIMIT_ROWS, "stack nodes"},
        {capture->catalog.frames.count, LIMIT_ROWS, "frames"},
        {capture->catalog.names.texts.count, LIMIT_ROWS, "names"},
        {capture->sites.count, LIMIT_ROWS, "sites"},
        {capture->labels.count, LIMIT_ROWS, "labels"},
        {capture->native.nodes.count, LIMIT_ROWS, "native stack nodes"},
        {capture->native.segments.count + capture->native.images.count +
             capture->native.generations.count,
         LIMIT_ROWS, "image records"},
        {capture->thread_ids.count, LIMIT_THREADS, "threads"},
        {capture->metrics.count, LIMIT_METRICS, "metrics"},
        {capture->text_bytes, LIMIT_TEXT_BYTES, "bytes of names"},
        {capture->row_text_bytes, LIMIT_ROW_TEXT_BYTES, "bytes of names in frames and labels"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        if (tables[i].count > tables[i].limit)
            return stream_invalid(stream, "more than the limit of %s %s",
                                  quantity_count((int64_t)tables[i].limit).text, tables[i].what);
    return true;
}

void capture_killed(struct capture *capture, const char *detail) {
    capture->ending = ENDING_KILLED;
    facts_add(&capture->facts, FACT_ENDING_DETAIL, "%s", detail);
}

/* Why reading stopped, or NULL. A source that failed is the cause only if the decoder read up to
 * the failure. */
static const char *cause_of_fault(const struct stream *stream) {
    const struct source *failed = source_failure(stream->source);
    if (stream->fault == STREAM_INVALID)
        return stream->problem.message;
    if (failed)
        return failed->failure.message;
    if (stream->data_after_padding)
        return "the file is corrupt: a long run of zeros interrupts the data";
    return stream->fault ? "the file is cut short" : NULL;
}

bool capture_damaged(struct capture *capture, const struct stream *stream, uint64_t offset) {
    const char *cause = cause_of_fault(stream);
    if (!cause)
        return false;
    g_autoptr(GString) detail = g_string_new(cause);
    g_string_append_printf(detail, " at byte %s%s", quantity_count((int64_t)offset).text,
                           stream_is_compressed(stream) ? " of the decompressed data" : "");
    double share = stream_share_before(stream, offset);
    if (share >= 0 &&
        (stream->fault == STREAM_INVALID || !stream->exhausted || stream->data_after_padding))
        g_string_append_printf(detail, ", about %.0f%% into the file", 100 * share);
    capture->ending = ENDING_DAMAGED;
    facts_add(&capture->facts, FACT_ENDING_DETAIL, "%s", detail->str);
    return true;
}

bool capture_unreadable(const struct stream *stream, const char *part, struct error *err) {
    return error_set(err, "%s: %s, in %s (byte %s)", stream->path, cause_of_fault(stream), part,
                     quantity_count((int64_t)stream_offset(stream)).text);
}
