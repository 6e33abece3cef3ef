#include "store/rows.h"

#include "store/pairs.h"

static void write_frames(struct sql *sql, const struct catalog *catalog) {
    struct stmt insert = stmt_prepare(sql, "INSERT INTO frame VALUES (?, ?, ?, ?, ?, ?, ?)");
    for (uint32_t id = 0; id < catalog->frames.count; id++) {
        const struct frame *frame = &catalog->frames.items[id];
        stmt_bind_int(&insert, id);
        stmt_bind_text(&insert, catalog_function(catalog, id));
        stmt_bind_text(&insert, catalog_file(catalog, id));
        stmt_bind_int(&insert, MAX(frame->line, 0));
        stmt_bind_text(&insert, catalog_module(catalog, id));
        stmt_bind_text(&insert, frame_kind_names[frame->kind]);
        stmt_bind_int(&insert, (frame->flags & FRAME_INLINED) != 0);
        stmt_next(&insert);
    }
    stmt_finish(&insert);
}

static void write_threads(struct sql *sql, const struct capture *capture) {
    struct stmt insert = stmt_prepare(sql, "INSERT INTO thread VALUES (?, ?, ?)");
    for (uint32_t id = 0; id < capture->thread_ids.count; id++) {
        stmt_bind_int(&insert, id);
        stmt_bind_int(&insert, (int64_t)capture->thread_ids.items[id]);
        stmt_bind_text(&insert,
                       names_text(&capture->catalog.names, capture->thread_names.items[id]));
        stmt_next(&insert);
    }
    stmt_finish(&insert);
}

static void write_labels(struct sql *sql, const struct capture *capture) {
    const struct names *names = &capture->catalog.names;
    struct stmt insert = stmt_prepare(sql, "INSERT INTO label VALUES (?, ?, ?, ?, ?)");
    for (uint32_t id = 1; id < capture->labels.count; id++) {
        const struct label *label = &capture->labels.items[id];
        stmt_bind_int(&insert, id);
        stmt_bind_int(&insert, label->parent);
        stmt_bind_text(&insert, names_text(names, label->key));
        stmt_bind_text(&insert, names_text(names, label->value));
        stmt_bind_text(&insert, names_text(names, label->unit));
        stmt_next(&insert);
    }
    stmt_finish(&insert);
}

static void write_contexts(struct sql *sql, const struct capture *capture) {
    struct stmt insert = stmt_prepare(sql, "INSERT INTO context VALUES (?, ?, ?, ?)");
    for (uint32_t id = 0; id < capture->contexts.count; id++) {
        const struct context *context = &capture->contexts.items[id];
        stmt_bind_int(&insert, id);
        stmt_bind_int(&insert, context->thread);
        stmt_bind_text(&insert, allocator_names[context->allocator]);
        stmt_bind_int(&insert, context->labels);
        stmt_next(&insert);
    }
    stmt_finish(&insert);
}

static void write_metric(struct stmt *insert, int64_t id, const char *name, const char *unit,
                         enum timeline_kind timeline) {
    stmt_bind_int(insert, id);
    stmt_bind_text(insert, name);
    stmt_bind_text(insert, unit);
    stmt_bind_text(insert, timeline_kind_names[timeline]);
    stmt_next(insert);
}

static void write_metrics(struct sql *sql, const struct capture *capture) {
    const struct names *names = &capture->catalog.names;
    struct stmt insert = stmt_prepare(sql, "INSERT INTO metric VALUES (?, ?, ?, ?)");
    if (capture->traces_heap) {
        write_metric(&insert, METRIC_ID_PEAK, METRIC_PEAK, "bytes", TIMELINE_HEAP);
        write_metric(&insert, METRIC_ID_LEAKS, METRIC_LEAKS, "bytes", TIMELINE_HEAP);
        write_metric(&insert, METRIC_ID_ALLOCATED, METRIC_ALLOCATED, "bytes", TIMELINE_NONE);
        write_metric(&insert, METRIC_ID_TEMPORARY, METRIC_TEMPORARY, "bytes", TIMELINE_NONE);
    }
    for (size_t i = 0; i < capture->metrics.count; i++) {
        const struct capture_metric *metric = &capture->metrics.items[i];
        write_metric(&insert, METRIC_ID_FIRST_SAMPLED + (int64_t)i, names_text(names, metric->name),
                     names_text(names, metric->unit),
                     metric->timed ? TIMELINE_SAMPLES : TIMELINE_NONE);
    }
    stmt_finish(&insert);
}

void rows_write_capture(struct sql *sql, const struct capture *capture) {
    const stack_table *stacks = &capture->catalog.stacks;
    write_frames(sql, &capture->catalog);
    pairs_write(sql, "stack_block", stacks->items, stacks->count, sizeof *stacks->items);
    write_threads(sql, capture);
    write_labels(sql, capture);
    write_contexts(sql, capture);
    pairs_write(sql, "site_block", capture->sites.items, capture->sites.count,
                sizeof *capture->sites.items);
    write_metrics(sql, capture);
}

void rows_write_epochs(struct sql *sql, const epoch_array *epochs) {
    struct stmt insert = stmt_prepare(sql, "INSERT INTO epoch VALUES (?, ?, ?, ?, ?)");
    for (size_t id = 0; id < epochs->count; id++) {
        const struct epoch *epoch = &epochs->items[id];
        stmt_bind_int(&insert, (int64_t)id);
        stmt_bind_int(&insert, epoch->end_ns);
        stmt_bind_int(&insert, epoch->heap_bytes);
        stmt_bind_int(&insert, epoch->peak_bytes);
        stmt_bind_int(&insert, epoch->rss_bytes);
        stmt_next(&insert);
    }
    stmt_finish(&insert);
}
