#include "render/peak.h"

#include "base/quantity.h"
#include "render/doubts.h"
#include "render/wording.h"

/* Each phrase follows a size. */
static const struct {
    const char *name, *phrase;
} causes[RSS_CAUSES] = {
    [RSS_UNTOUCHED] = {"untouched", "was allocated but never touched (or was swapped out)"},
    [RSS_UNREAD_FILE] = {"mapped-file", "is probably a mapped file that was not read"},
    [RSS_BRIEF_PEAK] = {"brief-peak",
                        "was held too briefly for the capture to tell whether it was touched"},
    [RSS_AT_START] = {"at-start", "was there at the first snapshot (code, and memory from before "
                                  "the recording)"},
    [RSS_INHERITED] = {"other-processes", "is what forked processes began with, which they share "
                                          "with their parent until they write to it"},
    [RSS_KEPT] = {"kept", "is probably freed memory that the allocator kept, since the RSS rose "
                          "with the heap and did not fall with it"},
    [RSS_BOOKKEEPING] = {"bookkeeping", "can be block headers and the recorder's own buffer"},
    [RSS_UNSEEN] = {"unseen", "is memory that the recorder did not see, since too little was ever "
                              "freed to explain it (static data, stacks, loaded libraries, or an "
                              "allocator of the program's own)"},
    [RSS_UNKNOWN] = {"unknown", "has a cause that the capture cannot tell: memory that the "
                                "recorder did not see, or freed memory that is left in holes "
                                "between live blocks"},
};

const char *peak_cause_name(enum rss_cause cause) {
    return causes[cause].name;
}

char *peak_wording_height(const struct peak_report *report) {
    GString *text = g_string_new(report->is_narrowed ? "The selection's peak is " : "Peak ");
    g_string_append(text, quantity_size(report->peak_bytes).text);
    if (report->has_time)
        g_string_append_printf(text, " at %s", quantity_time(report->time_ns).text);
    if (selection_is_ranged(&report->analysis->selection))
        g_string_append_printf(text, ", between %s and %s", quantity_time(report->from_ns).text,
                               quantity_time(report->to_ns).text);
    if (report->bound_bytes - report->peak_bytes > report->peak_bytes / PEAK_DETAILED_SHARE)
        g_string_append_printf(text, "; between snapshots it may have been up to %s",
                               quantity_size(report->bound_bytes).text);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

char *peak_wording_doubt(const struct peak_report *report) {
    g_autofree char *doubt = doubt_sentence(report->doubt);
    return doubt ? g_strdup_printf("This may not be the program's peak, as %s.", doubt) : NULL;
}

char *peak_wording_bound(const struct peak_row *row) {
    return row->bound_bytes - row->peak_bytes > row->peak_bytes / PEAK_DETAILED_SHARE
               ? g_strdup_printf("  (or up to %s)", quantity_size(row->bound_bytes).text)
               : g_strdup("");
}

char *peak_wording_advice(const struct peak_report *report, const struct peak_line *line) {
    if (line->frame != report->arenas)
        return NULL;
    return g_strdup_printf(
        "pymalloc's arenas hide the lines that fill them; to see those, record with %s",
        setting_name(SETTING_MEMRAY_PYTHON_ALLOCATORS));
}

char *peak_wording_surroundings(const struct peak_report *report, const struct peak_line *line) {
    struct classifier *classifier = &report->analysis->classifier;
    const struct profile *profile = classifier->profile;
    GString *text = g_string_new(NULL);
    if (line->caller) {
        g_autofree char *name =
            wording_short_name(catalog_function(&profile->catalog, line->caller));
        g_autofree char *place = classifier_place(classifier, line->caller);
        g_string_printf(text, "%s %s",
                        line->frame == report->arenas ? "most were first needed by" : "called from",
                        name);
        if (*place)
            g_string_append_printf(text, " (%s)", place);
    }
    if (line->library) {
        g_autofree char *name =
            wording_short_name(catalog_function(&profile->catalog, line->library));
        g_string_append_printf(text, "%sallocates in %s (%s)", text->len ? "; " : "",
                               profile_name(profile, classify(classifier, line->library).package),
                               name);
    }
    return g_string_free(text, FALSE);
}

/* Those from `first` up to `end`, the largest first. */
static void append_causes(GString *text, const struct rss_account *rss, size_t first, size_t end) {
    int64_t left[RSS_CAUSES], gap = 0;
    memcpy(left, rss->bytes, sizeof left);
    for (size_t cause = first; cause < end; cause++)
        gap += left[cause];
    for (const char *lead = " Of the gap, ";; lead = "; ") {
        size_t largest = first;
        for (size_t cause = first; cause < end; cause++)
            largest = left[cause] > left[largest] ? cause : largest;
        if (left[largest] <= gap / RSS_NOTABLE_SHARE)
            break;
        g_string_append_printf(text, "%s%s %s", lead, quantity_size(left[largest]).text,
                               causes[largest].phrase);
        left[largest] = 0;
    }
    g_string_append_c(text, '.');
}

char *peak_wording_rss(const struct peak_report *report) {
    const struct rss_account *rss = &report->rss;
    if (rss->peak_bytes == 0)
        return g_strdup(
            "The capture has no sample of the RSS, so it cannot be held against the heap.");
    const char *heap = report->is_narrowed ? "whole heap" : "heap";
    GString *text = g_string_new(NULL);
    g_string_printf(text, "The RSS peaked at %s", quantity_size(rss->peak_bytes).text);
    if (rss->process_count > 1)
        g_string_append_printf(text, " (a sum over %zu processes, in which shared pages repeat)",
                               rss->process_count);
    int64_t excess = rss->above.rss_bytes - rss->above.heap_bytes;
    if (!rss->above.is_far && !rss->below.is_far)
        g_string_append_printf(text, ", and stayed near the %s: at most %s above it", heap,
                               quantity_size(MAX(excess, 0)).text);
    g_string_append_c(text, '.');
    if (rss->above.is_far) {
        g_string_append_printf(text, " At %s it was %s, with only %s in the %s.",
                               quantity_time(rss->above.time_ns).text,
                               quantity_size(rss->above.rss_bytes).text,
                               quantity_size(rss->above.heap_bytes).text, heap);
        append_causes(text, rss, RSS_AT_START, RSS_CAUSES);
    }
    if (rss->below.is_far) {
        g_string_append_printf(text, " The %s reached %s, far above the RSS.", heap,
                               quantity_size(rss->below.heap_bytes).text);
        append_causes(text, rss, RSS_UNTOUCHED, RSS_AT_START);
        if (rss->bytes[RSS_UNTOUCHED] && rss->mapped_bytes >= rss->bytes[RSS_UNTOUCHED])
            g_string_append_printf(text,
                                   " Mappings make up %s of the heap, and may be "
                                   "reservations or files.",
                                   quantity_size(rss->mapped_bytes).text);
    }
    if (rss->file_bytes && !rss->bytes[RSS_UNREAD_FILE])
        g_string_append_printf(text,
                               " A mapped file of %s counts in the heap, and in the RSS as "
                               "far as it was read; the system can drop those pages.",
                               quantity_size(rss->file_bytes).text);
    return g_string_free(text, FALSE);
}
