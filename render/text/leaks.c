#include "render/leaks.h"
#include "analysis/leaks/evidence.h"
#include "base/quantity.h"
#include "base/text.h"
#include "render/text/findings.h"
#include "render/text/outcome.h"
#include "render/wording.h"

#include <inttypes.h>

enum { SPARK_WIDTH = 10, MOST_FINDINGS = 10, MOST_OTHERS = 10, MOST_STACKS = 3 };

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

static void print_note(struct page *page, const char *label, const char *text) {
    printer_put(&page->printer, INK_DIM, INDENT "%s: ", label);
    printer_paragraph(&page->printer, INK_PLAIN, "%s", text);
}

static void print_finding(struct page *page, size_t rank) {
    const struct leak_report *report = page->report;
    const struct finding *finding = &report->findings.ranked.items[rank];
    finding_print(&page->printer, report, page->options, rank);
    for (size_t i = 0; page->options->stacks && i < finding->lines.count; i++)
        print_stacks(page, finding->lines.items[i]);
    printer_end_line(&page->printer);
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
    g_autofree char *remark = leaks_wording_remark(report, leak_line);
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

/* Returns how many it left out. */
static size_t print_others(struct page *page) {
    const struct leak_lines *leak_lines = &page->report->lines;
    size_t count = leak_lines->ranked.count - leak_lines->growing_count;
    if (count == 0)
        return 0;
    printer_put(&page->printer, INK_BOLD, "%-*s", leak_lines->any_judged ? 23 : 3,
                leak_lines->any_judged ? leaks_wording_others(page->report) : "");
    printer_put(&page->printer, INK_DIM, "%8s %8s", "left", "most");
    printer_end_line(&page->printer);
    id_array ranks = leaks_choose_others(page->report, page->options->all);
    size_t listed = ranks.count;
    for (size_t i = 0; i < listed; i++)
        print_other(page, ranks.items[i]);
    array_free(&ranks);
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

static void print_objects(struct page *page) {
    const struct leak_lines *leak_lines = &page->report->lines;
    id_array order = leaks_order_objects(page->report);
    int64_t total = 0;
    for (size_t i = 0; i < order.count; i++)
        total += leak_lines->ranked.items[order.items[i]].objects;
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

static void print_lost(struct page *page) {
    const struct lost *lost = &page->report->lost;
    struct printer *printer = &page->printer;
    size_t shown = page->options->all ? lost->lines.count : MIN(lost->lines.count, MOST_OTHERS);
    printer_paragraph(printer, INK_BOLD, "%s " WORDING_LOST,
                      quantity_size(lost->amount.value).text);
    for (size_t i = 0; i < shown; i++) {
        const struct lost_line *line = &lost->lines.items[i];
        printer_put(printer, INK_PLAIN, INDENT "%8s in %-14s ",
                    quantity_size(line->amount.value).text,
                    quantity_counted(line->amount.count, "block").text);
        printer_label(printer, page->classifier, line->frame, 0);
        if (line->indirect_bytes == line->amount.value)
            printer_put(printer, INK_DIM, "  indirectly");
        printer_end_line(printer);
    }
    if (shown < lost->lines.count)
        printer_paragraph(printer, INK_DIM, INDENT "and %s (%s)",
                          quantity_counted((int64_t)(lost->lines.count - shown), "more line").text,
                          setting_name(SETTING_ALL));
    printer_end_line(printer);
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
    g_autofree char *arenas = leaks_wording_arenas(page->report);
    if (arenas)
        printer_paragraph(printer, INK_PLAIN, "%s", arenas);
    if (leak_lines->growing_count)
        printer_paragraph(printer, INK_DIM, WORDING_CACHE_CAVEAT);
    if (left_out)
        printer_paragraph(printer, INK_DIM, "%s left out (%s).",
                          quantity_counted((int64_t)left_out, "smaller site").text,
                          setting_name(SETTING_ALL));
    const struct process *first = page->classifier->profile->processes.items[0];
    bool is_series = facts_int(first->facts, FACT_DUMPS) > 1 && !first->was_store;
    printer_put(printer, INK_DIM, "Next: %s, or tracekit tui %s", setting_name(SETTING_STACKS),
                is_series ? "with the same dumps" : first->file);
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
                      options->all ? SIZE_MAX : MOST_FINDINGS);
    evidence_gather(&page.evidence, report->analysis, leak_lines);
    g_autofree char *run = wording_capture(profile),
                    *peak = wording_peak(report->analysis, leak_lines);
    g_autofree char *count = leaks_wording_count(report), *growth = leaks_wording_growth(report);
    printer_paragraph(&page.printer, INK_PLAIN, "%s %s", run, peak);
    printer_put(&page.printer, INK_BOLD, "%s", count);
    printer_paragraph(&page.printer, INK_BOLD, "%s", growth);
    size_t findings = report->findings.ranked.count;
    printer_end_line(&page.printer);
    size_t shown = options->all ? findings : MIN(findings, MOST_FINDINGS);
    for (size_t rank = 0; rank < shown; rank++)
        print_finding(&page, rank);
    if (shown < findings) {
        printer_paragraph(&page.printer, INK_PLAIN, "%s left out (%s).",
                          quantity_counted((int64_t)(findings - shown), "smaller leak").text,
                          setting_name(SETTING_ALL));
        printer_end_line(&page.printer);
    }
    if (report->lost.lines.count)
        print_lost(&page);
    size_t left_out = print_others(&page);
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
