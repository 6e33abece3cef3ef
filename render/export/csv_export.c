/* A row for each stack and allocator, with memray's columns. */
#include "render/csv.h"
#include "render/export/export.h"

#include <inttypes.h>

#define SEVERAL_THREADS UINT32_MAX

struct row_key {
    uint32_t stack, allocator, thread; /* the thread is 0 unless threads are split */
};

struct row {
    struct amount amount;
    uint32_t thread;
};

struct rows {
    struct outline outline;
    TABLE(struct row_key) keys;
    ARRAY(struct row) sums;
};

static void gather(struct rows *rows, struct analysis *analysis) {
    const struct profile *profile = &analysis->profile;
    struct outline_options options = export_whole_stacks(analysis);
    options.keep_empty = true;
    options.split_threads = false; /* they have columns, so they need no frames */
    outline_init(&rows->outline, &analysis->classifier, &options);
    g_autofree struct amount *by_site = selection_amounts(&analysis->selection);
    for (uint32_t site = 0; site < profile->sites.count; site++) {
        if (amount_is_zero(by_site[site]))
            continue;
        const struct context *context = profile_context(profile, site);
        struct row_key key = {outline_site(&rows->outline, site), context->allocator,
                              analysis->outline.split_threads ? context->thread : 0};
        uint32_t index = table_intern(&rows->keys, &key);
        if (index == rows->sums.count)
            array_push(&rows->sums, (struct row){.thread = context->thread});
        struct row *row = &rows->sums.items[index];
        amount_add(&row->amount, by_site[site]);
        if (row->thread != context->thread)
            row->thread = SEVERAL_THREADS;
    }
}

static void write_thread(const struct profile *profile, uint32_t thread, FILE *out) {
    if (thread == SEVERAL_THREADS) {
        fputs("-1,merged thread", out);
        return;
    }
    const struct profile_thread *found = &profile->threads.items[thread];
    fprintf(out, "%" PRIu64 ",", found->id);
    g_autofree char *label = profile_thread_label(profile, thread);
    csv_write_text(out, found->id || found->name ? label : "");
}

static void write_stack(const struct catalog *catalog, const stack_table *stacks, uint32_t stack,
                        FILE *out) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (; stack != STACK_EMPTY; stack = stacks->items[stack].parent) {
        uint32_t frame = stacks->items[stack].frame;
        g_string_append_printf(text, "%s%s;%s;%d", text->len ? "|" : "",
                               catalog_function(catalog, frame), export_file(catalog, frame),
                               catalog->frames.items[frame].line);
    }
    csv_write_text(out, text->str);
}

static void write_csv(struct analysis *analysis, FILE *out) {
    const struct profile *profile = &analysis->profile;
    struct rows rows = {0};
    gather(&rows, analysis);
    fputs("allocator,num_allocations,size,tid,thread_name,stack_trace\r\n", out);
    for (size_t i = 0; i < rows.sums.count; i++) {
        const struct row *row = &rows.sums.items[i];
        g_autofree char *allocator =
            g_ascii_strup(allocator_names[rows.keys.items[i].allocator], -1);
        fprintf(out, "%s,%" PRId64 ",%" PRId64 ",", allocator, row->amount.count,
                row->amount.value);
        write_thread(profile, row->thread, out);
        fputc(',', out);
        write_stack(&profile->catalog, &rows.outline.stacks, rows.keys.items[i].stack, out);
        fputs("\r\n", out);
    }
    outline_free(&rows.outline);
    table_free(&rows.keys);
    array_free(&rows.sums);
}

const struct exporter csv_exporter = {.name = "csv", .extension = "csv", .write = write_csv};
