#include "render/leaks.h"
#include "analysis/leaks/evidence.h"
#include "base/quantity.h"
#include "base/text.h"
#include "render/text/outcome.h"
#include "render/text/printer.h"
#include "render/wording.h"

#include <inttypes.h>

enum { SPARK_WIDTH = 10, MOST_GROWING = 10, MOST_OTHERS = 10, MOST_STACKS = 3, MOST_SHARES = 8 };

#define INDENT "   "

struct page {
    const struct leak_report *report;
    const struct leaks_options *options;
    struct printer printer;
    struct classifier *classifier;
    const struct catalog *catalog;
    struct stack_evidence evidence;
    id_array path;
};

static void print_stacks(struct page *page, size_t rank) {
    struct printer *printer = &page->printer;
    size_t first = page->evidence.first[rank], count = page->evidence.first[rank + 1] - first;
    size_t shown = page->options->all ? count : MIN(count, MOST_STACKS);
    for (size_t i = 0; i < shown; i++) {
        const struct evidence_stack *stack = &page->evidence.stacks.items[first + i];
        g_autofree char *blocks = wording_blocks(&page->report->analysis->profile, stack->left);
        printer_put(printer, INK_PLAIN, INDENT "stack %zu of %zu, innermost first: %s left", i + 1,
                    count, blocks);
        printer_end_line(printer);
        stacks_unwind(&page->evidence.outline.stacks, stack->stack, &page->path);
        for (size_t end = page->path.count, start; end > 0; end = start) {
            uint32_t frame = page->path.items[end - 1];
            for (start = end - 1; start > 0 && page->path.items[start - 1] == frame;)
                start--;
            printer_put(printer, INK_PLAIN, INDENT "  ");
            printer_label(printer, page->classifier, frame, end - start > 1 ? 10 : 0);
            if (end - start > 1)
                printer_put(printer, INK_PLAIN, "  x%s",
                            quantity_count((int64_t)(end - start)).text);
            printer_end_line(printer);
        }
    }
}

/* Who called the leak line, and which library it allocates through. */
static void print_surroundings(struct page *page, size_t rank) {
    uint32_t owner = page->report->lines.ranked.items[rank].frame;
    stacks_unwind(&page->evidence.outline.stacks,
                  page->evidence.stacks.items[page->evidence.first[rank]].stack, &page->path);
    size_t at = page->path.count;
    while (at > 0 && page->path.items[at - 1] != owner)
        at--;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = at ? at - 1 : 0; i > 0 && !text->len; i--) {
        uint32_t caller = page->path.items[i - 1];
        g_autofree char *name = wording_short_name(catalog_function(page->catalog, caller));
        g_autofree char *place = classifier_place(page->classifier, caller);
        if (caller != owner && classify(page->classifier, caller).origin == ORIGIN_MINE)
            g_string_printf(text, "called from %s (%s)", name, place);
    }
    for (size_t i = at; at && i < page->path.count; i++) {
        struct frame_class inner = classify(page->classifier, page->path.items[i]);
        if (inner.origin == ORIGIN_SYSTEM)
            continue;
        g_string_append_printf(text, "%sallocates in %s (%s)", text->len ? "; " : "",
                               profile_name(page->classifier->profile, inner.package),
                               quantity_counted((int64_t)(page->path.count - at), "frame").text);
        break;
    }
    if (text->len) {
        printer_put(&page->printer, INK_PLAIN, INDENT);
        printer_paragraph(&page->printer, INK_PLAIN, "%s", text->str);
    }
}

static void print_note(struct page *page, const char *label, const char *text) {
    printer_put(&page->printer, INK_DIM, INDENT "%s: ", label);
    printer_paragraph(&page->printer, INK_PLAIN, "%s", text);
}

static void print_shares(struct page *page, uint32_t frame) {
    const struct leak_lines *leak_lines = &page->report->lines;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0, listed = 0; i < leak_lines->shares.count && listed <= MOST_SHARES; i++) {
        const struct leak_line_share *share = &leak_lines->shares.items[i];
        if (share->frame != frame)
            continue;
        g_string_append(text, listed ? "; " : "");
        if (listed++ == MOST_SHARES)
            g_string_append_printf(text, "more in %s", setting_name(SETTING_JSON));
        else
            g_string_append_printf(text, "%" PRId64 " has %s (%s)",
                                   page->classifier->profile->processes.items[share->process]->pid,
                                   quantity_size(share->left_bytes).text,
                                   share->growth_bytes ? "growing" : "not growing");
    }
    if (text->len)
        print_note(page, "processes", text->str);
}

static void print_growing(struct page *page, size_t rank) {
    const struct leak_report *report = page->report;
    const struct leak_line *leak_line = &report->lines.ranked.items[rank];
    struct printer *printer = &page->printer;
    g_autofree char *spark = wording_spark(leak_line->spark, SPARK_WIDTH, printer->unicode);
    g_autofree char *blocks = wording_blocks(&report->analysis->profile, leak_line->left);
    printer_put(printer, INK_ALERT, "%-2zu GROWING  %s", rank + 1, spark);
    printer_put(printer, INK_PLAIN, "  %s/s, ",
                quantity_change("bytes", leak_line->judgement.bytes_per_second).text);
    if (leak_line->left.value < leak_line->judgement.growth_bytes)
        printer_put(printer, INK_PLAIN, "reached %s, freed at exit",
                    quantity_size(leak_line->most).text);
    else
        printer_put(printer, INK_PLAIN, "now %s", blocks);
    printer_end_line(printer);
    printer_put(printer, INK_PLAIN, INDENT);
    printer_label(printer, page->classifier, leak_line->frame, 0);
    printer_end_line(printer);
    g_autofree char *statement = sources_statement(page->options->sources, leak_line->frame);
    if (statement) {
        printer_put(printer, INK_PLAIN, INDENT "  %s", statement);
        printer_end_line(printer);
        if (sources_file(page->options->sources, leak_line->frame)->newer)
            print_note(page, "note",
                       "this file has changed since the capture, so that may be another line");
    }
    print_surroundings(page, rank);
    g_autofree char *reason = wording_reason(&report->lines, leak_line);
    print_note(page, "why", reason);
    print_shares(page, leak_line->frame);
    if (page->options->stacks)
        print_stacks(page, rank);
    printer_end_line(printer);
}

static void print_other(struct page *page, size_t rank) {
    const struct leak_report *report = page->report;
    const struct leak_line *leak_line = &report->lines.ranked.items[rank];
    struct printer *printer = &page->printer;
    bool judged = report->lines.any_judged;
    g_autofree char *spark = wording_spark(leak_line->spark, SPARK_WIDTH, printer->unicode);
    printer_put(printer, INK_PLAIN, INDENT);
    if (judged)
        printer_put(printer, INK_PLAIN, "%-8s %s ", verdict_names[leak_line->judgement.verdict],
                    spark);
    printer_put(printer, INK_PLAIN, "%8s %8s  ", quantity_size(leak_line->left.value).text,
                quantity_size(leak_line->most).text);
    const char *word = report->baseline ? baseline_word(&report->compared, leak_line) : "unchanged";
    g_autofree char *remark =
        g_str_equal(word, "unchanged") ? wording_reason(&report->lines, leak_line) : g_strdup(word);
    printer_label(printer, page->classifier, leak_line->frame, 0);
    bool fits = printer->column + 2 + strlen(remark) <= printer->width;
    if (fits && judged)
        printer_put(printer, INK_DIM, "  %s", remark);
    printer_end_line(printer);
    if (!fits && leak_line->judgement.evidence == EVIDENCE_SLOWING)
        print_note(page, "  note", remark);
    if (page->options->stacks)
        print_stacks(page, rank);
}

/* Lists those that left most, and those that held most. Returns how many it left out. */
static size_t print_others(struct page *page) {
    const struct leak_lines *leak_lines = &page->report->lines;
    size_t listed = 0, count = leak_lines->ranked.count - leak_lines->growing_count;
    if (count == 0)
        return 0;
    printer_put(&page->printer, INK_BOLD, "%-*s", leak_lines->any_judged ? 23 : 3,
                leak_lines->any_judged ? "Not growing" : "");
    printer_put(&page->printer, INK_DIM, "%8s %8s", "left", "most");
    printer_end_line(&page->printer);
    for (size_t rank = leak_lines->growing_count; rank < leak_lines->ranked.count; rank++) {
        bool huge = leak_lines->ranked.items[rank].most > leak_lines->peak_bytes / 10;
        if (page->options->all || (leak_line_is_notable(leak_lines, rank) &&
                                   listed < (size_t)MOST_OTHERS * (huge ? 2 : 1))) {
            print_other(page, rank);
            listed++;
        }
    }
    printer_end_line(&page->printer);
    return count - listed;
}

static void print_processes(struct page *page) {
    const struct profile *profile = page->classifier->profile;
    printer_put(&page->printer, INK_BOLD, "%-12s", "Processes");
    printer_put(&page->printer, INK_DIM, "%9s %9s %15s", "left", "own peak", "in common peak");
    printer_end_line(&page->printer);
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        struct process_total total = page->report->lines.by_process[i];
        printer_put(&page->printer, INK_PLAIN, INDENT "%-9" PRId64 "%9s %9s %15s  %s", process->pid,
                    quantity_size(total.left_bytes).text, quantity_size(process->peak_bytes).text,
                    quantity_size(total.at_peak).text, text_basename(process->path));
        printer_end_line(&page->printer);
    }
    printer_end_line(&page->printer);
}

static int most_objects_first(const void *a, const void *b, void *leak_lines) {
    const struct leak_line *ranked = leak_lines;
    return ORDER(ranked[*(const uint32_t *)b].objects, ranked[*(const uint32_t *)a].objects);
}

static void print_objects(struct page *page) {
    const struct leak_lines *leak_lines = &page->report->lines;
    id_array order = {0};
    int64_t total = 0;
    for (uint32_t i = 0; i < leak_lines->ranked.count; i++) {
        total += leak_lines->ranked.items[i].objects;
        if (leak_lines->ranked.items[i].objects)
            array_push(&order, i);
    }
    array_sort(&order, most_objects_first, leak_lines->ranked.items);
    printer_paragraph(&page->printer, INK_BOLD, "%s survived",
                      quantity_counted(total, "object").text);
    for (size_t i = 0; i < order.count && (page->options->all || i < MOST_OTHERS); i++) {
        const struct leak_line *leak_line = &leak_lines->ranked.items[order.items[i]];
        printer_put(&page->printer, INK_PLAIN, INDENT "%8s  ",
                    quantity_count(leak_line->objects).text);
        printer_label(&page->printer, page->classifier, leak_line->frame, 0);
        printer_end_line(&page->printer);
    }
    printer_end_line(&page->printer);
    array_free(&order);
}

static void print_suppressed(struct page *page) {
    const struct suppressions *suppressions = &page->report->suppressions;
    printer_paragraph(&page->printer, INK_BOLD, "%s suppressed",
                      quantity_size(page->report->lines.suppressed_bytes).text);
    for (size_t i = 0; i < suppressions->rules.count; i++) {
        const struct suppression *rule = &suppressions->rules.items[i];
        if (amount_is_zero(rule->suppressed))
            continue;
        printer_put(&page->printer, INK_PLAIN, INDENT "%8s  leak:%s",
                    quantity_size(rule->suppressed.value).text, rule->pattern);
        printer_end_line(&page->printer);
    }
    printer_end_line(&page->printer);
}

static void print_advice(struct page *page, size_t left_out) {
    const struct leak_lines *leak_lines = &page->report->lines;
    struct printer *printer = &page->printer;
    g_autofree char *arenas = wording_arenas(leak_lines);
    if (arenas)
        printer_paragraph(printer, INK_PLAIN, "%s", arenas);
    if (leak_lines->growing_count)
        printer_paragraph(printer, INK_DIM, WORDING_GROWTH_CAVEAT);
    if (left_out)
        printer_paragraph(printer, INK_DIM, "%s left out (%s).",
                          quantity_counted((int64_t)left_out, "smaller site").text,
                          setting_name(SETTING_ALL));
    printer_put(printer, INK_DIM, "Next: %s, or tracekit tui %s", setting_name(SETTING_STACKS),
                page->classifier->profile->processes.items[0]->file);
    printer_end_line(printer);
}

void leaks_print_text(const struct leak_report *report, const struct leaks_options *options,
                      FILE *out) {
    const struct profile *profile = &report->analysis->profile;
    const struct leak_lines *leak_lines = &report->lines;
    struct page page = {.report = report,
                        .options = options,
                        .printer = printer_for(out),
                        .classifier = &report->analysis->classifier,
                        .catalog = &profile->catalog};
    if (report->baseline)
        outcome_print(&page.printer, &report->compared.outcome, page.classifier,
                      options->all ? SIZE_MAX : MOST_GROWING);
    evidence_gather(&page.evidence, report->analysis, leak_lines);
    g_autofree char *run = wording_run(profile), *peak = wording_peak(report->analysis, leak_lines);
    g_autofree char *growth = wording_growth(leak_lines);
    printer_paragraph(&page.printer, INK_PLAIN, "%s: %s. %s",
                      text_basename(profile->processes.items[0]->file), run, peak);
    struct selection left = report->analysis->selection;
    left.metric = leak_lines_metric(profile);
    g_autofree char *when = wording_selection(&left);
    printer_paragraph(&page.printer, INK_BOLD, "%s In all, %s was %s.", growth,
                      quantity_size(leak_lines->left_bytes).text, when);
    printer_end_line(&page.printer);
    size_t growing =
        options->all ? leak_lines->growing_count : MIN(leak_lines->growing_count, MOST_GROWING);
    for (size_t rank = 0; rank < growing; rank++)
        print_growing(&page, rank);
    size_t left_out = leak_lines->growing_count - growing + print_others(&page);
    if (profile->processes.count > 1)
        print_processes(&page);
    if (profile_metric(profile, METRIC_OBJECTS))
        print_objects(&page);
    if (report->suppressions.rules_given || report->lines.suppressed_bytes)
        print_suppressed(&page);
    print_advice(&page, left_out);
    evidence_free(&page.evidence);
    array_free(&page.path);
}
