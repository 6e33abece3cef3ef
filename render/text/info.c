#include "render/text/info.h"
#include "render/notices.h"

#include "base/quantity.h"
#include "base/text.h"
#include "model/sampled.h"
#include "render/json/census.h"
#include "render/text/printer.h"

#include <inttypes.h>
#include <unistd.h>

/* Facts that have a row of their own, or are only for the program's use. */
static const char *const worded_facts[] = {FACT_FORMAT,
                                           FACT_FORMAT_VERSION,
                                           FACT_COMPRESSION,
                                           FACT_COMMAND,
                                           FACT_PID,
                                           FACT_MAIN_THREAD,
                                           FACT_START_NS,
                                           FACT_DURATION_NS,
                                           FACT_ENDING,
                                           FACT_ENDING_DETAIL,
                                           FACT_GAP,
                                           FACT_DEFAULT_METRIC,
                                           FACT_AGGREGATED,
                                           FACT_NATIVE,
                                           FACT_PYTHON_VERSION,
                                           FACT_PYTHON_ALLOCATOR,
                                           FACT_PYMALLOC_TRACED,
                                           FACT_SYS_PATH,
                                           FACT_PADDING_OFFSET,
                                           FACT_PROGRAM,
                                           FACT_CAPTURE_NAME,
                                           FACT_CAPTURE_HASH,
                                           FACT_CAPTURE_STAMP,
                                           FACT_CAPTURE_MTIME_NS,
                                           FACT_MAX_SNAPSHOTS,
                                           FACT_TEMPORARY_THRESHOLD,
                                           FACT_SNAPSHOTS_SEEN,
                                           FACT_STRIDE_BITS,
                                           FACT_HIGH_SLACK_BYTES,
                                           FACT_SCOPE_LEVELS,
                                           FACT_CENSUSES,
                                           FACT_PEAK_BYTES,
                                           FACT_LEAKED_BYTES,
                                           FACT_ALLOCATIONS,
                                           FACT_ALLOCATED_BYTES,
                                           FACT_FREES,
                                           FACT_SMALLEST_BYTES,
                                           FACT_LARGEST_BYTES,
                                           FACT_AWAITED_IMAGE,
                                           FACT_AWAITED_FILE,
                                           FACT_STOCK_SUPPRESSION,
                                           FACT_SAMPLE_BYTES,
                                           FACT_PERIOD,
                                           FACT_PERIOD_TYPE,
                                           FACT_PERIOD_UNIT,
                                           FACT_NEGATIVE_VALUES,
                                           FACT_SIGNED_METRIC,
                                           FACT_DECIMAL_THREADS,
                                           FACT_MAY_BE_CHILD,
                                           FACT_MAGNITUDE,
                                           FACT_UNDATED_DUMP,
                                           FACT_UNCOUNTED,
                                           FACT_MADE_UP_CLOCK,
                                           FACT_STATED_HEAP,
                                           FACT_HIDES_SCAFFOLDING,
                                           NULL};

static void describe_format(const fact_list *facts, fact_list *rows) {
    g_autoptr(GString) text = g_string_new(facts_text(facts, FACT_FORMAT));
    if (*facts_text(facts, FACT_FORMAT_VERSION))
        g_string_append_printf(text, ", version %s", facts_text(facts, FACT_FORMAT_VERSION));
    if (facts_int(facts, FACT_AGGREGATED))
        g_string_append(text, ", aggregated");
    if (facts_int(facts, FACT_NATIVE))
        g_string_append(text, ", native stacks");
    if (*facts_text(facts, FACT_COMPRESSION))
        g_string_append_printf(text, ", %s", facts_text(facts, FACT_COMPRESSION));
    facts_add(rows, "Format", "%s", text->str);
}

static void describe_run(const struct process *process, fact_list *rows) {
    const fact_list *facts = process->facts;
    if (*facts_text(facts, FACT_COMMAND))
        facts_add(rows, INFO_COMMAND_ROW, "%s", facts_text(facts, FACT_COMMAND));
    if (process->pid)
        facts_add_int(rows, "Process", process->pid);
    int64_t start_s = facts_int(facts, FACT_START_NS) / NS_PER_SECOND;
    g_autoptr(GDateTime) start = start_s > 0 ? g_date_time_new_from_unix_local(start_s) : NULL;
    g_autofree char *started = start ? g_date_time_format(start, "%F %T %z") : NULL;
    if (started)
        facts_add(rows, "Started", "%s", started);
    facts_add(rows, "Duration", "%s",
              process->duration_ns ? quantity_time(process->duration_ns).text : "unknown");
    g_autofree char *state = notices_state(process);
    facts_add(rows, "State", "%s", state);
    if (facts_int(facts, FACT_PERIOD) > 0 && *facts_text(facts, FACT_PERIOD_TYPE))
        facts_add(
            rows, "Sample period", "%s (%s)",
            quantity_in(facts_text(facts, FACT_PERIOD_UNIT), facts_int(facts, FACT_PERIOD)).text,
            facts_text(facts, FACT_PERIOD_TYPE));
    if (process_sample_bytes(process))
        facts_add(rows, "Heap sampled", "every %s on average, so its figures are estimates",
                  quantity_size(process_sample_bytes(process)).text);
    const char *python = facts_text(facts, FACT_PYTHON_VERSION);
    if (*facts_text(facts, FACT_PYTHON_ALLOCATOR))
        facts_add(rows, "Python", "%s%sallocator %s (%s)", python, *python ? ", " : "",
                  facts_text(facts, FACT_PYTHON_ALLOCATOR),
                  facts_int(facts, FACT_PYMALLOC_TRACED) ? "traced" : "not traced");
}

static void describe_heap(const struct process *process, fact_list *rows) {
    const fact_list *facts = process->facts;
    const struct epoch *epochs = process->epochs.items, *peak = epochs, *rss = epochs;
    for (size_t i = 0; i < process->epochs.count; i++) {
        peak = epochs[i].peak_bytes > peak->peak_bytes ? &epochs[i] : peak;
        rss = epochs[i].rss_bytes > rss->rss_bytes ? &epochs[i] : rss;
    }
    if (*facts_text(facts, FACT_PEAK_BYTES)) {
        facts_add(rows, "Peak heap", "%s (%s bytes)%s%s", quantity_size(process->peak_bytes).text,
                  quantity_count(process->peak_bytes).text, process->traces_heap ? " at " : "",
                  process->traces_heap ? quantity_time(peak->end_ns).text : "");
        facts_add(rows, "Left at the end", "%s (%s bytes)",
                  quantity_size(process->leaked_bytes).text,
                  quantity_count(process->leaked_bytes).text);
    }
    if (rss->rss_bytes)
        facts_add(rows, "Peak RSS", "%s%s%s", quantity_size(rss->rss_bytes).text,
                  process->duration_ns ? " at " : "",
                  process->duration_ns ? quantity_time(rss->end_ns).text : "");
    if (process->traces_heap && !process->states_heap)
        facts_add(rows, "Allocated", "%s in %s; %s",
                  quantity_size(facts_int(facts, FACT_ALLOCATED_BYTES)).text,
                  quantity_counted(facts_int(facts, FACT_ALLOCATIONS), "allocation").text,
                  quantity_counted(facts_int(facts, FACT_FREES), "free").text);
    int64_t kept = (int64_t)process->epochs.count - 1, seen = facts_int(facts, FACT_SNAPSHOTS_SEEN);
    if (kept < seen)
        facts_add(rows, "Snapshots", "%s, thinned from %s", quantity_count(kept).text,
                  quantity_count(seen).text);
    else if (kept)
        facts_add(rows, "Snapshots", "%s", quantity_count(kept).text);
}

/* The first few and the last. */
static void describe_censuses(const struct process *process, fact_list *rows) {
    enum { MOST_LISTED = 12 };
    size_t count = process->censuses.count;
    for (size_t i = 0; i < count; i++) {
        if (i == MOST_LISTED - 1 && count > MOST_LISTED) {
            facts_add(rows, "Censuses", "%zu more", count - MOST_LISTED);
            i = count - 1;
        }
        const struct census *census = &process->censuses.items[i];
        g_autofree char *name = g_strdup_printf("Census %zu", i + 1);
        g_autofree char *lost =
            g_strdup_printf(", %s lost", quantity_size(census->lost_bytes).text);
        facts_add(
            rows, name, "at %s%s: %s in %s%s; paused %s", quantity_time(census->time_ns).text,
            census->flags & CENSUS_AT_EXIT ? " (exit)" : "", quantity_size(census->held.value).text,
            quantity_counted(census->held.count, "block").text,
            census->flags & CENSUS_TELLS_LOST ? lost : "", quantity_time(census->pause_ns).text);
    }
}

static bool is_thread_of(const struct profile *profile, size_t thread,
                         const struct process *process) {
    const struct profile_thread *found = &profile->threads.items[thread];
    return profile->processes.items[found->process] == process && (found->id || found->name);
}

/* The keys alone: there can be a value for every sample. */
static void describe_labels(const struct profile *profile, const struct process *process,
                            fact_list *rows) {
    enum { MOST_LISTED = 16 };
    TABLE(uint32_t) keys = {0};
    g_autofree bool *seen = memory_new(bool, profile->labels.count);
    for (size_t i = 0; i < profile->contexts.count; i++) {
        const struct context *context = &profile->contexts.items[i];
        if (profile->processes.items[profile->threads.items[context->thread].process] != process)
            continue;
        for (uint32_t id = context->labels; id && !seen[id]; id = profile->labels.items[id].parent)
            seen[id] = true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t id = 1; id < profile->labels.count; id++) {
        size_t known = keys.count;
        uint32_t key = profile->labels.items[id].key;
        if (seen[id] && table_intern(&keys, &key) == known && known < MOST_LISTED)
            g_string_append_printf(text, "%s%s", known ? ", " : "", profile_name(profile, key));
    }
    if (keys.count > MOST_LISTED)
        g_string_append_printf(text, " and %zu more", keys.count - MOST_LISTED);
    if (keys.count)
        facts_add(rows, "Labels", "%s", text->str);
    table_free(&keys);
}

/* A heap trace's metrics are always the same, but a sampled profile's need their units. */
static void describe_metrics(const struct profile *profile, const struct process *process,
                             fact_list *rows) {
    bool is_heap = *facts_text(process->facts, FACT_PEAK_BYTES);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < process->metrics.count; i++) {
        const struct metric *metric = profile_metric(profile, process->metrics.items[i].name);
        g_string_append_printf(text, "%s%s", i ? ", " : "", metric->name);
        if (!is_heap && *metric->unit && !g_str_equal(metric->unit, "count"))
            g_string_append_printf(text, " (%s)", metric->unit);
    }
    facts_add(rows, "Metrics", "%s", text->str);
    if (!is_heap && process->metrics.count > 1)
        facts_add(rows, "Default metric", "%s", profile_default_metric(profile)->name);
}

static void describe_threads(const struct profile *profile, const struct process *process,
                             fact_list *rows) {
    enum { MOST_LISTED = 8 };
    g_autoptr(GString) text = g_string_new(NULL);
    size_t threads = 0;
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        if (!is_thread_of(profile, i, process) || threads++ >= MOST_LISTED)
            continue;
        g_autofree char *label = profile_thread_label(profile, i);
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", label);
    }
    if (threads > MOST_LISTED)
        g_string_append_printf(text, " and %zu more", threads - MOST_LISTED);
    if (threads)
        facts_add(rows, "Threads", "%s", text->str);
}

void info_describe(const struct profile *profile, const struct process *process, fact_list *rows) {
    describe_format(process->facts, rows);
    describe_run(process, rows);
    describe_heap(process, rows);
    describe_censuses(process, rows);
    describe_threads(profile, process, rows);
    describe_labels(profile, process, rows);
    describe_metrics(profile, process, rows);
    for (size_t i = 0; i < process->facts->count; i++) {
        const struct fact *fact = &process->facts->items[i];
        if (g_strv_contains(worded_facts, fact->name))
            continue;
        g_autofree char *label = g_strdelimit(g_strdup(fact->name), "_", ' ');
        *label = g_ascii_toupper(*label);
        facts_add(rows, label, "%s", fact->value);
    }
}

/* Off a terminal a row stays one line, for grep. */
static void print_row(const struct fact *row, FILE *out) {
    if (!isatty(fileno(out))) {
        text_print_line(out, "  %-16s %s", row->name, row->value);
        return;
    }
    struct printer printer = printer_for(out);
    printer_put(&printer, INK_PLAIN, "  %-16s ", row->name);
    printer_paragraph(&printer, INK_PLAIN, "%s", row->value);
}

void info_print_text(const struct profile *profile, FILE *out) {
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        fact_list rows = {0};
        info_describe(profile, process, &rows);
        fputs(i ? "\n" : "", out);
        text_print_line(out, "%s", process->path);
        for (size_t row = 0; row < rows.count; row++)
            print_row(&rows.items[row], out);
        facts_free(&rows);
    }
    if (profile->processes.count > 1 && profile->peak_bytes)
        fprintf(out, "\nTogether: a peak of at most %s at %s; %s left at the end.\n",
                quantity_size(profile->peak_bytes).text,
                quantity_time(profile->ticks.items[profile->peak_tick].end_ns).text,
                quantity_size(profile->leaked_bytes).text);
}

static json_t *process_json(const struct profile *profile, const struct process *process) {
    json_t *object = json_object(), *threads = json_array(), *facts = json_array();
    json_set_text(object, "file", process->path);
    json_set_text(object, "format", facts_text(process->facts, FACT_FORMAT));
    json_set_int(object, "format_version", facts_int(process->facts, FACT_FORMAT_VERSION));
    json_set_text(object, "command", facts_text(process->facts, FACT_COMMAND));
    json_set_int(object, "pid", process->pid);
    json_set_text(object, "ending", ending_names[process->ending]);
    json_set_seconds(object, "start_seconds", process->offset_ns);
    json_set_seconds(object, "duration_seconds", process->duration_ns);
    json_set_int(object, "peak_bytes", process->peak_bytes);
    json_set_int(object, "leaked_bytes", process->leaked_bytes);
    if (process->traces_heap && !process->states_heap) {
        json_set_int(object, "allocations", facts_int(process->facts, FACT_ALLOCATIONS));
        json_set_int(object, "frees", facts_int(process->facts, FACT_FREES));
    }
    for (size_t i = 0; i < profile->threads.count; i++)
        if (is_thread_of(profile, i, process))
            json_array_append_new(
                threads, json_pack("{sI ss}", "id", (json_int_t)profile->threads.items[i].id,
                                   "name", profile_name(profile, profile->threads.items[i].name)));
    json_object_set_new(object, "threads", threads);
    json_t *censuses = json_array();
    for (size_t i = 0; i < process->censuses.count; i++)
        json_array_append_new(censuses, census_json(process, i));
    json_object_set_new(object, "censuses", censuses);
    for (size_t i = 0; i < process->facts->count; i++)
        json_array_append_new(facts, json_pack("{ss ss}", "name", process->facts->items[i].name,
                                               "value", process->facts->items[i].value));
    json_object_set_new(object, "facts", facts);
    return object;
}

void info_print_json(const struct profile *profile, FILE *out) {
    json_t *report = json_report(profile, NULL), *metrics = json_array(), *processes = json_array();
    json_set_int(report, "peak_bytes", profile->peak_bytes);
    json_set_int(report, "leaked_bytes", profile->leaked_bytes);
    json_set_int(report, "peak_rss_bytes", profile->ticks.items[profile->rss_peak_tick].rss_bytes);
    json_set_int(report, "snapshots", (int64_t)(profile->ticks.count - profile->processes.count));
    json_set_seconds(report, "duration_seconds", profile_duration_ns(profile));
    json_set_text(report, "default_metric", profile_default_metric(profile)->name);
    for (size_t i = 0; i < profile->metrics.count; i++) {
        const struct metric *metric = &profile->metrics.items[i];
        json_array_append_new(metrics,
                              json_pack("{ss ss sb}", "name", metric->name, "unit", metric->unit,
                                        "timeline", metric->timeline != TIMELINE_NONE));
    }
    json_object_set_new(report, "metrics", metrics);
    for (size_t i = 0; i < profile->processes.count; i++)
        json_array_append_new(processes, process_json(profile, profile->processes.items[i]));
    json_object_set_new(report, "processes", processes);
    json_print(out, report);
}
