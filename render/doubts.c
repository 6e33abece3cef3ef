#include "render/doubts.h"

#include "base/quantity.h"

/* {file}, {detail}, {captures}, {count} and {size} stand for what the doubt holds, and each name in
 * `settings` for that setting. */
static const struct {
    const char *name, *reason, *remedy;
} words[DOUBT_KINDS] = {
    [DOUBT_NO_METRIC] = {"no-metric", "{file} lacks the metric", "name only captures that have it"},
    [DOUBT_GAP] = {"gap", "in {file}, {detail}", NULL}, /* the recorder's words have the remedy */
    [DOUBT_INCOMPLETE] = {"incomplete", "{file} is incomplete", "record a run to its end"},
    [DOUBT_UNREAD_WORKERS] = {"unread-workers",
                              "{file} has {captures} of forked processes unread beside it",
                              "to read all, add {workers}"},
    [DOUBT_MISSING_WORKERS] = {"missing-workers", "the run wrote {captures} more than those named",
                               "keep the files of its children with it, and add {workers}"},
    [DOUBT_LAUNCHER] =
        {"launcher", "{file} has only a launcher, and not the programs that it ran",
         "record the program itself, or record with {follow} and read with {workers}"},
    [DOUBT_SPAWNED_WORKERS] = {"spawned-workers",
                               "workers were spawned ({detail}) and not recorded",
                               "use the fork start method with {follow}, or record inside "
                               "each worker and name those captures too"},
    [DOUBT_FORKED_WORKERS] = {"forked-workers",
                              "workers were started ({detail}) and no capture of them was read",
                              "record with {follow} and read with {workers}"},
    [DOUBT_EMPTY] = {"empty", "the capture is empty",
                     "record a build that does some work and has no allocator or sanitizer linked "
                     "in statically"},
    [DOUBT_UNMATCHED_FOCUS] = {"unmatched-focus", "{focus} '{detail}' matches no stack",
                               "take the name from `tracekit summary {metric} allocated`"},
    [DOUBT_NOTHING_SELECTED] = {"nothing-selected", "the filters leave no stack", "widen them"},
    [DOUBT_AGGREGATED] = {"no-timeline", "the capture has no timeline of allocations",
                          "record every allocation, without {aggregate}"},
    [DOUBT_NO_TIMELINE] = {"no-timeline", "the profile has no timeline of allocations",
                           "give a series of Go's or jemalloc's dumps, or compare an earlier and a "
                           "later one with `tracekit diff`"},
    [DOUBT_TOO_SHORT] = {"too-short", "the run is too short", "let it work for a second or more"},
    [DOUBT_FEW_DUMPS] =
        {"few-snapshots", "the process of {file} has under {count} dumps or detailed snapshots",
         "give more dumps, choose a longer range, or run massif with --detailed-freq=1"},
    [DOUBT_FEW_SNAPSHOTS] = {"few-snapshots", "there are too few snapshots",
                             "record a longer run, or choose a longer range"},
    [DOUBT_NO_CENSUS] = {"no-census", "{file} has no census that tells lost blocks",
                         "record with `tracekit record`, without {uncounted}, and with the C "
                         "library's allocator"},
    [DOUBT_EARLY_CENSUS] =
        {"early-census", "{file} has no census from the end of its run",
         "leave the program as much free memory as it uses, and let it end through exit()"},
    [DOUBT_WINDOW] = {"window", "{file} is a window, which does not show the whole run's figure",
                      "record the whole run, or judge the window with {growth}"},
    [DOUBT_INEXACT_PEAK] =
        {"inexact-peak",
         "the selection's own peak may have been up to {size} higher between snapshots",
         "leave that much room in the limit, or select fewer stacks"},
    [DOUBT_UNSEEN_MEMORY] = {"unseen-memory",
                             "the RSS in {file} grew by {size} more than the traced heap",
                             "record with the system's malloc (for Python, PYTHONMALLOC=malloc) "
                             "in place of an allocator that the recorder cannot see, unless "
                             "reading a mapped file explains it"},
    [DOUBT_SAMPLED] =
        {"sampled", "the figure is estimated from a sample, and may be off by {size}",
         "leave that much room in the limit, or record with a shorter period or without sampling"},
};

static const struct {
    const char *field;
    enum setting setting;
} settings[] = {
    {"aggregate", SETTING_MEMRAY_AGGREGATE},
    {"focus", SETTING_FOCUS},
    {"follow", SETTING_FOLLOW_FORK},
    {"growth", SETTING_FAIL_ON_GROWTH},
    {"metric", SETTING_METRIC},
    {"uncounted", SETTING_NO_CENSUS},
    {"workers", SETTING_WORKERS},
};

const char *doubt_name(struct doubt doubt) {
    return words[doubt.kind].name;
}

static gboolean fill_in(const GMatchInfo *match, GString *text, void *data) {
    const struct doubt *doubt = data;
    g_autofree char *field = g_match_info_fetch(match, 1);
    if (g_str_equal(field, "file"))
        g_string_append(text, doubt->process->path);
    else if (g_str_equal(field, "detail"))
        g_string_append(text, doubt->detail);
    else if (g_str_equal(field, "captures"))
        g_string_append(text, quantity_counted(doubt->amount, "capture").text);
    else if (g_str_equal(field, "count"))
        g_string_append(text, quantity_count(doubt->amount).text);
    else if (g_str_equal(field, "size"))
        g_string_append(text, quantity_size(doubt->amount).text);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (g_str_equal(field, settings[i].field))
            g_string_append(text, setting_name(settings[i].setting));
    return FALSE;
}

static char *filled(const char *form, struct doubt doubt) {
    g_autoptr(GRegex) field = g_regex_new("\\{([a-z]+)\\}", 0, 0, NULL);
    return g_regex_replace_eval(field, form, -1, 0, 0, fill_in, &doubt, NULL);
}

char *doubt_reason(struct doubt doubt) {
    return filled(doubt.kind ? words[doubt.kind].reason : "", doubt);
}

char *doubt_sentence(struct doubt doubt) {
    if (!doubt.kind)
        return NULL;
    if (!words[doubt.kind].remedy)
        return doubt_reason(doubt);
    g_autofree char *form =
        g_strdup_printf("%s; %s", words[doubt.kind].reason, words[doubt.kind].remedy);
    return filled(form, doubt);
}

char *doubt_of_gate(const struct gate *gate) {
    g_autofree char *sentence = doubt_sentence(gate->doubt);
    return gate->doubts_baseline ? g_strconcat("in the baseline, ", sentence, NULL)
                                 : g_steal_pointer(&sentence);
}
