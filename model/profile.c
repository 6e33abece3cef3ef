#include "model/profile.h"

#include "base/text.h"

#include <inttypes.h>

void profile_init(struct profile *profile) {
    *profile = (struct profile){0};
    catalog_init(&profile->catalog);
    array_resize(&profile->labels, 1);
    profile->has_store_by_hash = g_hash_table_new_full(names_hash, g_str_equal, g_free, NULL);
}

void profile_free(struct profile *profile) {
    for (size_t i = 0; i < profile->processes.count; i++) {
        struct process *process = profile->processes.items[i];
        process->entries.operations->free(process->entries.state);
        g_free(process->file);
        g_free(process->path);
        array_free(&process->metrics);
        array_free(&process->epochs);
        array_free(&process->censuses);
        array_free(&process->end_ticks);
        g_free(process);
    }
    array_free(&profile->processes);
    g_clear_pointer(&profile->has_store_by_hash, g_hash_table_destroy);
    catalog_free(&profile->catalog);
    array_free(&profile->threads);
    array_free(&profile->labels);
    array_free(&profile->contexts);
    array_free(&profile->sites);
    array_free(&profile->metrics);
    array_free(&profile->ticks);
}

char *profile_parent_name(const char *name) {
    const char *dot = strrchr(name, '.');
    bool is_child = dot && g_regex_match_simple("^[0-9]+(-[0-9]+)?$", dot + 1, 0, 0);
    return is_child ? g_strndup(name, (size_t)(dot - name)) : NULL;
}

const struct metric *profile_metric(const struct profile *profile, const char *name) {
    for (size_t i = 0; i < profile->metrics.count; i++)
        if (g_str_equal(profile->metrics.items[i].name, name))
            return &profile->metrics.items[i];
    return NULL;
}

const struct metric *profile_default_metric(const struct profile *profile) {
    const struct metric *named = profile_metric(
        profile, facts_text(profile->processes.items[0]->facts, FACT_DEFAULT_METRIC));
    return named ? named : &profile->metrics.items[0];
}

static bool has_negative_values(const fact_list *facts, const struct metric *metric) {
    size_t next = 0;
    for (const char *name; (name = facts_next(facts, FACT_SIGNED_METRIC, &next));)
        if (g_str_equal(name, metric->name))
            return true;
    return false;
}

bool profile_is_signed(const struct profile *profile, const struct metric *metric) {
    if (metric->rule == RULE_LEVEL && metric->timeline != TIMELINE_NONE)
        return metric->is_signed; /* a negative entry is a fall of the level */
    for (size_t i = 0; i < profile->processes.count; i++)
        if (has_negative_values(profile->processes.items[i]->facts, metric))
            return true;
    return metric->is_signed;
}

bool profile_traces_heap(const struct profile *profile) {
    for (size_t i = 0; i < profile->processes.count; i++)
        if (profile->processes.items[i]->traces_heap)
            return true;
    return false;
}

int64_t process_metric_id(const struct process *process, const struct metric *metric) {
    for (size_t i = 0; i < process->metrics.count; i++)
        if (process->metrics.items[i].name == metric->name)
            return process->metrics.items[i].store_id;
    return -1;
}

void census_read(const struct process *process, size_t index, struct names *names,
                 census_rows *rows) {
    rows->count = 0;
    process->entries.operations->read_census(process->entries.state, index, names, rows);
}

enum ending profile_ending(const struct profile *profile) {
    enum ending worst = ENDING_COMPLETE;
    for (size_t i = 0; i < profile->processes.count; i++)
        worst = MAX(worst, profile->processes.items[i]->ending);
    return worst;
}

bool profile_is_live(const struct profile *profile) {
    for (size_t i = 0; i < profile->processes.count; i++)
        if (profile->processes.items[i]->is_live)
            return true;
    return false;
}

bool profile_has_real_clock(const struct profile *profile) {
    for (size_t i = 0; i < profile->processes.count; i++)
        if (facts_int(profile->processes.items[i]->facts, FACT_MADE_UP_CLOCK))
            return false;
    return true;
}

int64_t profile_duration_ns(const struct profile *profile) {
    return array_last(&profile->ticks).end_ns;
}

bool profile_check(const struct profile *profile, struct error *err) {
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct entry_source *source = &profile->processes.items[i]->entries;
        if (!source->operations->check(source->state, err))
            return false;
    }
    return true;
}

char *profile_thread_label(const struct profile *profile, uint32_t thread) {
    const struct profile_thread *found = &profile->threads.items[thread];
    const char *name = profile_name(profile, found->name);
    GString *label = g_string_new(NULL);
    const struct process *process = profile->processes.items[found->process];
    if (profile->processes.count > 1 && process->pid)
        g_string_printf(label, "pid %" PRId64 " ", process->pid);
    else if (profile->processes.count > 1)
        g_string_printf(label, "%s ", text_basename(process->path));
    if (!found->id)
        g_string_append(label, *name ? name : "(unknown)");
    else if (facts_int(process->facts, FACT_DECIMAL_THREADS))
        g_string_append_printf(label, "%" PRIu64, found->id);
    else
        g_string_append_printf(label, "0x%" PRIx64, found->id);
    if (found->id && *name)
        g_string_append_printf(label, " (%s)", name);
    return g_string_free(label, FALSE);
}
