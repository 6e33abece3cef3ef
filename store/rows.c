#include "store/rows.h"

#include "model/allocator.h"
#include "store/bulk.h"
#include "store/pairs.h"

void rows_write_frames(struct sql *sql, const struct catalog *catalog, size_t count) {
    struct stmt insert = stmt_prepare(sql, "INSERT INTO frame VALUES (?, ?, ?, ?, ?, ?, ?)");
    for (uint32_t id = 0; id < count; id++) {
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

void rows_write_labels(struct sql *sql, const struct names *names, const struct label *labels,
                       size_t count) {
    struct stmt insert = stmt_prepare(sql, "INSERT INTO label VALUES (?, ?, ?, ?, ?)");
    for (uint32_t id = 1; id < count; id++) {
        const struct label *label = &labels[id];
        stmt_bind_int(&insert, id);
        stmt_bind_int(&insert, label->parent);
        stmt_bind_text(&insert, names_text(names, label->key));
        stmt_bind_text(&insert, names_text(names, label->value));
        stmt_bind_text(&insert, names_text(names, label->unit));
        stmt_next(&insert);
    }
    stmt_finish(&insert);
}

void rows_write_contexts(struct sql *sql, const struct context *contexts, size_t count) {
    struct stmt insert = stmt_prepare(sql, "INSERT INTO context VALUES (?, ?, ?, ?)");
    for (uint32_t id = 0; id < count; id++) {
        const struct context *context = &contexts[id];
        stmt_bind_int(&insert, id);
        stmt_bind_int(&insert, context->thread);
        stmt_bind_text(&insert, allocator_names[context->allocator]);
        stmt_bind_int(&insert, context->labels);
        stmt_next(&insert);
    }
    stmt_finish(&insert);
}

void rows_write_stacks(struct sql *sql, const stack_table *stacks) {
    pairs_write(sql, "stack_block", stacks->items, stacks->count, sizeof *stacks->items);
}

void rows_write_sites(struct sql *sql, const void *sites, size_t count, size_t item_size) {
    pairs_write(sql, "site_block", sites, count, item_size);
}

void rows_write_thread(struct store *store, uint32_t id, uint64_t thread_id, const char *name) {
    STORE_ADD_ROW(store, "thread", value_integer(id), value_integer((int64_t)thread_id),
                  value_text(name));
}

void rows_write_metric(struct store *store, int64_t id, const char *name, const char *unit,
                       enum timeline_kind timeline) {
    STORE_ADD_ROW(store, "metric", value_integer(id), value_text(name), value_text(unit),
                  value_text(timeline_kind_names[timeline]));
}

void rows_write_epochs(struct sql *sql, const epoch_array *epochs) {
    struct bulk rows;
    bulk_open(&rows, sql, "epoch", 5);
    for (uint32_t id = 0; id < epochs->count; id++) {
        const struct epoch *epoch = &epochs->items[id];
        bulk_add(&rows, (int64_t[]){id, epoch->end_ns, epoch->heap_bytes, epoch->peak_bytes,
                                    epoch->rss_bytes});
    }
    bulk_close(&rows);
}

void rows_write_sizes(struct sql *sql, const size_array *sizes) {
    struct bulk rows;
    bulk_open(&rows, sql, "size", 2);
    for (size_t i = 0; i < sizes->count; i++)
        bulk_add(&rows, (int64_t[]){sizes->items[i].bytes, sizes->items[i].count});
    bulk_close(&rows);
}
