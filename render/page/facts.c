/* What a page says in words: the run, its warnings, its processes and the Info tab. */
#include "analysis/views/statistics.h"
#include "base/text.h"
#include "render/json.h"
#include "render/notices.h"
#include "render/page/draft.h"
#include "render/text/info.h"
#include "render/wording.h"

/* A program's arguments can be its source, as with `python -c`, and no list of such flags is whole.
 */
static json_t *fact_value(const struct draft *draft, const struct fact *row) {
    const char *arguments = strchr(row->value, ' ');
    if (draft->content->options->source_policy != SOURCE_ALL_CONFIDENTIAL || !arguments ||
        !g_str_equal(row->name, INFO_COMMAND_ROW))
        return draft_name(draft, row->value);
    g_autofree char *program = g_strdup_printf("%.*s (its arguments are left out, like the source)",
                                               (int)(arguments - row->value), row->value);
    return draft_name(draft, program);
}

static json_t *captures_json(const struct draft *draft, const struct profile *profile) {
    json_t *captures = json_array();
    for (size_t i = 0; i < MIN(profile->processes.count, draft->detail.most_processes); i++) {
        fact_list rows = {0};
        json_t *facts = json_array();
        info_describe(profile, profile->processes.items[i], &rows);
        for (size_t row = 0; row < MIN(rows.count, draft->detail.most_listed); row++)
            json_array_append_new(facts, json_pack("[oo]", draft_name(draft, rows.items[row].name),
                                                   fact_value(draft, &rows.items[row])));
        json_array_append_new(captures,
                              json_pack("{so so}", "name",
                                        json_text(text_basename(profile->processes.items[i]->path)),
                                        "facts", facts));
        facts_free(&rows);
    }
    return captures;
}

static json_t *histogram_json(const struct analysis *analysis) {
    histogram bins = {0};
    json_t *list = json_array();
    statistics_histogram(&analysis->profile, &analysis->selection.filter, &bins);
    for (size_t i = 0; i < bins.count; i++) {
        const struct bin *bin = &bins.items[i];
        json_array_append_new(
            list, json_integers((int64_t[]){bin->min_bytes, bin->max_bytes, bin->count}, 3));
    }
    array_free(&bins);
    return list;
}

static void add_unread(const struct draft *draft, const struct profile *profile, json_t *list) {
    for (size_t i = 0; i < MIN(profile->processes.count, draft->detail.most_listed); i++) {
        g_autofree char *note = notices_unread(profile->processes.items[i]);
        if (note)
            json_array_append_new(list, draft_name(draft, note));
    }
}

static json_t *worker_json(const struct draft *draft, uint32_t index) {
    const struct process *process = draft->content->analysis->profile.processes.items[index];
    struct process_total total = draft->content->leaks.lines.by_process[index];
    g_autofree char *state = notices_state(process), *name = wording_process(process);
    json_t *object = json_object();
    json_set_int(object, "process", index);
    json_object_set_new(object, "name", draft_name(draft, name));
    json_object_set_new(object, "file", draft_name(draft, text_basename(process->path)));
    json_object_set_new(object, "state", draft_name(draft, state));
    json_set_text(object, "ending",
                  notices_end_is_assumed(process) ? "unmarked" : ending_names[process->ending]);
    json_set_bool(object, "judged",
                  doubts_allow_verdicts(&draft->content->analysis->selection, process));
    json_set_int(object, "endNs", process->offset_ns + process->duration_ns);
    json_set_int(object, "left", total.left_bytes);
    json_set_int(object, "peak", process->peak_bytes);
    return object;
}

/* Those that cannot be chosen are listed too, while there is room. */
static json_t *workers_json(const struct draft *draft) {
    const struct selection *selection = &draft->content->analysis->selection;
    size_t count = selection->profile->processes.count, room = draft->detail.most_listed;
    json_t *list = json_array();
    for (uint32_t i = 0; count > 1 && i < count; i++) {
        if (!draft->processes_apart[i] && (!room || !filter_has_process(&selection->filter, i)))
            continue;
        room -= !draft->processes_apart[i];
        json_array_append_new(list, worker_json(draft, i));
    }
    return list;
}

static json_t *warnings_json(const struct draft *draft) {
    const struct analysis *baseline = draft->content->options->baseline;
    g_auto(GStrv) notices =
        notices_list(&draft->content->analysis->profile, baseline ? &baseline->profile : NULL);
    json_t *list = json_array();
    add_unread(draft, &draft->content->analysis->profile, list);
    if (baseline)
        add_unread(draft, &baseline->profile, list);
    for (size_t i = 0; notices[i] && i < draft->detail.most_listed; i++)
        json_array_append_new(list, draft_name(draft, notices[i]));
    return list;
}

void draft_add_facts(struct draft *draft) {
    const struct analysis *analysis = draft->content->analysis;
    const struct profile *profile = &analysis->profile;
    json_t *data = draft->data;
    g_autofree char *run = wording_run(profile);
    json_set_text(data, "title", text_basename(profile->processes.items[0]->file));
    json_object_set_new(data, "run", draft_name(draft, run));
    json_set_bool(data, "complete", profile_ending(profile) == ENDING_COMPLETE);
    json_object_set_new(data, "warnings", warnings_json(draft));
    json_object_set_new(data, "workers", workers_json(draft));
    json_object_set_new(data, "captures", captures_json(draft, profile));
    const struct analysis *baseline = draft->content->options->baseline;
    json_object_set_new(data, "baselineCaptures",
                        baseline ? captures_json(draft, &baseline->profile) : json_array());
    json_object_set_new(data, "histogram", histogram_json(analysis));
}
