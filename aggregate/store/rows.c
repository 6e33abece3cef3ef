#include "aggregate/store/rows.h"

/* Running a statement costs more than a short row does, so one inserts many. */
enum { ROWS_PER_STATEMENT = 128 };

static struct stmt prepare_insert(struct sql *sql, const char *table, size_t columns, size_t rows,
                                  const char *id) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "INSERT OR FAIL INTO %s VALUES ", table);
    for (size_t row = 0; row < rows; row++) {
        g_string_append_printf(text, "%s(%s", row ? "," : "", id);
        for (size_t column = 0; column < columns; column++)
            g_string_append(text, ",?");
        g_string_append_c(text, ')');
    }
    return stmt_prepare(sql, text->str);
}

/* Appends `row_count` rows of `columns` integers to a table whose other column is its row id,
 * which counts from 0. `cell` gives each value. */
static void write_integers(struct sql *sql, const char *table, size_t columns, size_t row_count,
                           int64_t (*cell)(const void *data, size_t row, size_t column),
                           const void *data) {
    for (size_t row = 0; row < row_count;) {
        /* SQLite would start at 1, so the first row names its id. NULL appends, with no search. */
        size_t batch = row == 0 ? 1 : MIN(row_count - row, ROWS_PER_STATEMENT);
        size_t end = row == 0 ? 1 : row_count - (row_count - row) % batch;
        struct stmt insert = prepare_insert(sql, table, columns, batch, row == 0 ? "0" : "NULL");
        while (row < end) {
            for (size_t last = row + batch; row < last; row++)
                for (size_t column = 0; column < columns; column++)
                    stmt_bind_int(&insert, cell(data, row, column));
            stmt_next(&insert);
        }
        stmt_finish(&insert);
    }
}

static int64_t stack_cell(const void *data, size_t row, size_t column) {
    const struct stack *stack = (const struct stack *)data + row;
    return column == 0 ? stack->parent : stack->frame;
}

static int64_t site_cell(const void *data, size_t row, size_t column) {
    const struct capture_site *site = (const struct capture_site *)data + row;
    return column == 0 ? site->stack : site->context;
}

static int64_t epoch_cell(const void *data, size_t row, size_t column) {
    const struct epoch *epoch = (const struct epoch *)data + row;
    return (int64_t[]){epoch->end_ns, epoch->heap_bytes, epoch->peak_bytes,
                       epoch->rss_bytes}[column];
}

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
        write_metric(&insert, STORE_PEAK, "peak", "bytes", TIMELINE_HEAP);
        write_metric(&insert, STORE_LEAKS, "leaks", "bytes", TIMELINE_HEAP);
        write_metric(&insert, STORE_ALLOCATED, "allocated", "bytes", TIMELINE_NONE);
        write_metric(&insert, STORE_TEMPORARY, "temporary", "bytes", TIMELINE_NONE);
    }
    for (size_t i = 0; i < capture->metrics.count; i++) {
        const struct capture_metric *metric = &capture->metrics.items[i];
        write_metric(&insert, STORE_FIRST_SAMPLED + (int64_t)i, names_text(names, metric->name),
                     names_text(names, metric->unit),
                     metric->timed ? TIMELINE_SAMPLES : TIMELINE_NONE);
    }
    stmt_finish(&insert);
}

void rows_write_capture(struct sql *sql, const struct capture *capture) {
    const stack_table *stacks = &capture->catalog.stacks;
    write_frames(sql, &capture->catalog);
    write_integers(sql, "stack", 2, stacks->count, stack_cell, stacks->items);
    write_threads(sql, capture);
    write_labels(sql, capture);
    write_contexts(sql, capture);
    write_integers(sql, "site", 2, capture->sites.count, site_cell, capture->sites.items);
    write_metrics(sql, capture);
}

void rows_write_epochs(struct sql *sql, const epoch_array *epochs) {
    write_integers(sql, "epoch", 4, epochs->count, epoch_cell, epochs->items);
}
