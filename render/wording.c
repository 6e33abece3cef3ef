#include "render/wording.h"

#include "analysis/leaks/chance.h"
#include "analysis/select/peaks.h"
#include "base/quantity.h"
#include "base/setting.h"
#include "base/text.h"
#include "model/sampled.h"
#include "render/doubts.h"
#include "render/estimate.h"

char *wording_selection(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    const struct metric *metric = selection->metric;
    bool ranged = selection_is_ranged(selection);
    GString *text = g_string_new(ranged ? metric->ranged : metric->whole);
    if (metric->rule == RULE_PEAK && peaks_are_own(selection) && profile_traces_heap(profile))
        g_string_assign(text, "at the selection's own peak");
    struct quantity end = quantity_time(profile->ticks.items[selection->range.last].end_ns);
    if (ranged && profile_duration_ns(profile) && metric->rule == RULE_LEVEL)
        g_string_append_printf(text, " at %s", end.text);
    else if (ranged && profile_duration_ns(profile))
        g_string_append_printf(text, " from %s to %s",
                               quantity_time(ticks_start_ns(profile, selection->range.first)).text,
                               end.text);
    if (profile->processes.count > 1 && metric->rule == RULE_PEAK)
        g_string_append(text, " (an upper bound)");
    return g_string_free(text, FALSE);
}

struct quantity wording_counts_heading(const struct metric *metric) {
    struct quantity heading = {""};
    if (metric_has_counts(metric))
        g_snprintf(heading.text, sizeof heading.text, "%ss", metric->counts);
    for (char *at = heading.text; *at; at++)
        *at = g_ascii_toupper(*at);
    return heading;
}

/* memray puts its own command line in front of the program's. What follows -c is code. */
static char *program_of(const char *command) {
    g_auto(GStrv) words = g_strsplit(command, " ", -1);
    for (char **word = words; *word && !g_regex_match_simple("^-[A-Za-z]*c", *word, 0, 0); word++) {
        if (g_str_has_suffix(*word, ".py") && !g_str_has_suffix(*word, "memray/__main__.py"))
            return g_strdup(text_basename(*word));
        if (g_str_equal(*word, "-m") && word[1] && !g_str_equal(word[1], "memray"))
            return g_strdup(word[1]);
    }
    return g_strdup(*words ? text_basename(*words) : "");
}

char *wording_process(const struct process *process) {
    return process->pid ? g_strdup_printf("%" G_GINT64_FORMAT, process->pid)
                        : g_strdup(text_basename(process->path));
}

char *wording_run(const struct profile *profile) {
    g_autofree char *program =
        program_of(facts_text(profile->processes.items[0]->facts, FACT_COMMAND));
    GString *text = g_string_new(NULL);
    if (*program)
        g_string_append_printf(text, "%s, ", program);
    size_t processes = profile->processes.count, dumps = 0;
    for (size_t i = 0; i < profile->processes.count; i++)
        dumps += (size_t)facts_int(profile->processes.items[i]->facts, FACT_DUMPS);
    if (dumps > 1)
        g_string_append_printf(text, "%zu dumps%s", dumps, processes > 1 ? " of " : ", ");
    if (processes > 1)
        g_string_append_printf(text, "%zu processes, ", processes);
    if (profile_duration_ns(profile))
        g_string_append_printf(text, "%s, ", quantity_time(profile_duration_ns(profile)).text);
    const char *ending = profile_ending(profile) == ENDING_COMPLETE ? "complete" : "INCOMPLETE";
    g_string_append(text, profile_is_live(profile) ? "live" : ending);
    g_autofree char *estimate = estimate_remark(profile);
    if (estimate)
        g_string_append_printf(text, ", %s", estimate);
    return g_string_free(text, FALSE);
}

char *wording_capture(const struct profile *profile) {
    g_autofree char *run = wording_run(profile);
    return g_strdup_printf("%s: %s.", text_basename(profile->processes.items[0]->file), run);
}

char *wording_peak(const struct analysis *analysis, const struct leak_lines *leak_lines) {
    const struct profile *profile = &analysis->profile;
    const struct leak_line *largest = leak_lines_largest_at_peak(leak_lines);
    if (!largest)
        return g_strdup("");
    GString *text = g_string_new(profile->processes.count > 1 ? "Peak at most " : "Peak ");
    g_string_append(text, quantity_size(leak_lines->peak_bytes).text);
    if (profile_traces_heap(profile))
        g_string_append_printf(
            text, " at %s", quantity_time(profile->ticks.items[leak_lines->peak_tick].end_ns).text);
    g_autofree char *name = wording_short_name(catalog_function(&profile->catalog, largest->frame));
    g_string_append_printf(text, " (%s in %s).",
                           quantity_share(largest->at_peak, leak_lines->peak_bytes).text, name);
    return g_string_free(text, FALSE);
}

char *wording_growth(const struct leak_lines *leak_lines) {
    if (leak_lines->growing_count)
        return g_strdup_printf("%s %s still growing.",
                               quantity_counted((int64_t)leak_lines->growing_count, "site").text,
                               leak_lines->growing_count == 1 ? "is" : "are");
    g_autofree char *doubt = doubt_sentence(leak_lines->doubt);
    const struct profile *profile = leak_lines->owners.classifier->profile;
    int64_t unseen = chance_unseen_growth(profile_sample_bytes(profile), leak_lines->left_bytes);
    if (!doubt && unseen)
        return g_strdup_printf(
            "Nothing is seen to grow, but this sample can miss growth of up to %s.",
            quantity_size(unseen).text);
    if (!doubt)
        return g_strdup("Nothing is still growing.");
    return g_strdup_printf("Growth cannot be judged, as %s. Sites are ranked by the bytes that "
                           "they left.",
                           doubt);
}

char *wording_arenas(const struct leak_lines *leak_lines) {
    for (size_t i = 0; i < leak_lines->ranked.count; i++)
        if (leak_lines->ranked.items[i].frame == leak_lines->arenas)
            return g_strdup_printf(OWNER_ARENAS " are pymalloc's arenas, which hide the line that "
                                                "fills them. To see it, record with %s.",
                                   setting_name(SETTING_MEMRAY_PYTHON_ALLOCATORS));
    return NULL;
}

char *wording_growing(struct judgement found) {
    struct quantity growth = quantity_size(found.growth_bytes);
    if (found.evidence == EVIDENCE_LATE)
        return g_strdup_printf("up %s since %s, without a pause, and rising to the end",
                               growth.text, quantity_time(found.since_ns).text);
    if (found.evidence == EVIDENCE_TROUGHS)
        return g_strdup_printf(
            "falls back now and then, but never as far: its troughs are up %s on "
            "the first half of the run",
            growth.text);
    return g_strdup_printf("up %s on the first half of the run, and rising to the end",
                           growth.text);
}

char *wording_reason(const struct leak_lines *leak_lines, const struct leak_line *leak_line) {
    struct judgement found = leak_line->judgement;
    struct quantity since = quantity_time(found.since_ns);
    bool freed = leak_line->left.value < leak_line->most / 10;
    if (found.evidence == EVIDENCE_SLOWING && found.verdict == VERDICT_LEVELLED)
        return g_strdup("slowing, like a cache that fills; a longer run would tell");
    if (found.evidence == EVIDENCE_PHASE)
        return g_strdup_printf("built up, and freed at %s while the run went on", since.text);
    if (found.evidence == EVIDENCE_FEW_PICKS)
        return g_strdup("too few samples to tell");
    if (found.evidence == EVIDENCE_SLIGHT)
        return g_strdup("rises late, but not steadily");
    switch (found.verdict) {
    case VERDICT_GROWING:
        return wording_growing(found);
    case VERDICT_CYCLES:
        return g_strdup("fills and empties");
    case VERDICT_SPIKE:
        return g_strdup_printf("at %s, then freed", since.text);
    case VERDICT_STARTUP:
    case VERDICT_ONE_STEP:
        return g_strdup_printf("there by %s%s", since.text, freed ? ", freed later" : "");
    case VERDICT_CREEPING:
        return g_strdup("rises steadily, but by too little to call a leak");
    case VERDICT_LEVELLED:
        return g_strdup_printf(freed ? "full by %s, freed later" : "flat since %s", since.text);
    default:
        return leak_lines->any_judged ? g_strdup("too brief to judge")
                                      : doubt_reason(leak_lines->doubt);
    }
}

char *wording_blocks(const struct profile *profile, struct amount left) {
    const struct metric *metric = leak_lines_metric(profile);
    GString *text = g_string_new(quantity_size(left.value).text);
    if (metric && metric_has_counts(metric))
        g_string_append_printf(text, " in %s", quantity_counted(left.count, metric->counts).text);
    if (metric && metric_has_counts(metric) && left.count > 1)
        g_string_append_printf(text, " of about %s", quantity_size(left.value / left.count).text);
    return g_string_free(text, FALSE);
}

char *wording_rss_gap(const struct profile *profile) {
    const struct epoch *tick = &profile->ticks.items[profile->rss_peak_tick];
    int64_t gap = tick->rss_bytes - tick->peak_bytes;
    if (!tick->rss_bytes || !profile->peak_bytes)
        return NULL;
    if (gap < 0)
        return g_strdup_printf(
            "The heap was then %s above RSS: pages that were allocated or mapped "
            "but never touched, or were swapped out, are not resident.",
            quantity_size(-gap).text);
    return g_strdup_printf(
        "RSS was then %s above the heap: that can be code, thread stacks, memory "
        "from before tracking began, and freed memory that the allocator keeps.",
        quantity_size(gap).text);
}

char *wording_short_name(const char *function) {
    if (!strstr(function, "::") && !g_str_has_suffix(function, ")"))
        return g_strdup(function);
    GString *name = g_string_new(NULL);
    int depth = 0;
    for (const char *at = function; *at; at++) {
        bool in_name =
            at == function || at[-1] == ' ' || at[-1] == ':' || at[-1] == '.' ||
            (depth == 0 && g_str_has_suffix(name->str + name->len - MIN(name->len, 8), "operator"));
        if ((*at == '<' || *at == '(') && (depth || !in_name))
            depth++;
        else if (depth)
            depth -= *at == '>' || *at == ')';
        else
            g_string_append_c(name, *at);
    }
    return g_string_free(depth ? g_string_assign(name, function) : name, FALSE);
}

static char *path_label(const struct catalog *catalog, uint32_t step, size_t width,
                        size_t *name_bytes) {
    g_autofree char *path = census_step_text(catalog, step);
    char *fitted = text_fit(path, width, TEXT_KEEP_END);
    if (name_bytes)
        *name_bytes = strlen(fitted);
    return fitted;
}

char *wording_label(struct classifier *classifier, uint32_t frame, size_t width,
                    size_t *name_bytes) {
    enum { GAP = 2, SHORTEST_PLACE = 10 };
    if (census_is_step(&classifier->profile->catalog, frame))
        return path_label(&classifier->profile->catalog, frame, width, name_bytes);
    const char *function = catalog_function(&classifier->profile->catalog, frame);
    g_autofree char *place = classifier_place(classifier, frame);
    g_autofree char *whole = text_printable(function);
    g_autofree char *plain = wording_short_name(function);
    bool roomy = text_width(whole) + GAP + MIN(strlen(text_basename(place)), 24) <= width;
    /* Names in one namespace or class differ at their ends. */
    enum text_cut cut = strstr(plain, "::") ? TEXT_KEEP_END : TEXT_KEEP_START;
    g_autofree char *name = text_fit(roomy ? function : plain, width, cut);
    size_t room = width - MIN(width, text_width(name) + GAP);
    if (name_bytes)
        *name_bytes = strlen(name);
    if (!*place || room < MIN(strlen(place), SHORTEST_PLACE))
        return g_steal_pointer(&name);
    g_autofree char *fitted = text_fit(place, room, TEXT_KEEP_END);
    return g_strdup_printf("%s%*s%s", name, GAP, "", fitted);
}

char *wording_spark(const int64_t spark[SPARK_POINTS], size_t width, bool unicode) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const marks[] = {"_", ".", ":", "-", "=", "+", "*", "#"};
    int64_t most = 1;
    for (size_t i = 0; i < SPARK_POINTS; i++)
        most = MAX(most, spark[i]);
    GString *text = g_string_new(NULL);
    for (size_t column = 0; column < width; column++) {
        size_t first = column * SPARK_POINTS / width;
        int64_t high = 0;
        for (size_t i = first; i < MAX((column + 1) * SPARK_POINTS / width, first + 1); i++)
            high = MAX(high, spark[i]);
        g_string_append(text,
                        (unicode ? bars : marks)[(int)((double)high / (double)most * 7 + 0.5)]);
    }
    return g_string_free(text, FALSE);
}
