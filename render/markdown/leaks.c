#include "render/leaks.h"
#include "analysis/leaks/evidence.h"
#include "base/quantity.h"
#include "base/text.h"
#include "render/card.h"
#include "render/markdown/outcome.h"
#include "render/outcome.h"
#include "render/wording.h"

enum {
    SPARK_WIDTH = 10,
    OPEN_FINDINGS = 3,
    MOST_ROWS = 10,
    MOST_PLACES = 16, /* of a finding that lists all: it has to stay small beside the whole */
    MOST_STACKS = 3,
    MOST_FRAMES = 20,
};

struct page {
    const struct leak_report *report;
    const struct leaks_options *options;
    struct markdown document;
    size_t most_rows;
};

static void add_statement(struct page *page, uint32_t frame) {
    g_autofree char *statement = sources_statement(page->options->sources, frame);
    if (!statement)
        return;
    markdown_break(&page->document);
    markdown_code(&page->document, statement);
    if (sources_file(page->options->sources, frame)->newer) {
        markdown_break(&page->document);
        markdown_words(&page->document, CARD_CHANGED_FILE);
    }
}

static void add_card_row(struct page *page, const struct card_row *row) {
    if (row->style == CARD_PATH)
        markdown_code(&page->document, row->text);
    else if (row->text)
        markdown_words(&page->document, "%s", row->text);
    if (row->style == CARD_PLACE || row->style == CARD_GAIN)
        markdown_frame(&page->document, row->frame);
    if (row->style == CARD_PLACE)
        add_statement(page, row->frame);
}

static void add_finding(struct page *page, size_t rank) {
    const struct finding *finding = &page->report->findings.ranked.items[rank];
    struct markdown *document = &page->document;
    bool all = page->options->all;
    bool has_few = finding->kept_at.count + finding->allocated_at.count <= MOST_PLACES;
    struct card card =
        card_of(page->report, finding,
                (struct card_options){.all = all && has_few, .names_flags = !all, .unicode = true});
    g_autofree char *spark = wording_spark(finding->spark, SPARK_WIDTH, true);
    markdown_title(document, "Leak %zu: %s", rank + 1, card.figures);
    markdown_columns(document, (const char *[]){"Growing", spark, NULL});
    for (size_t i = 0; i < card.rows.count; i++) {
        const struct card_row *row = &card.rows.items[i];
        if (i > 0 && !*row->label) {
            markdown_break(document);
        } else {
            if (i > 0)
                markdown_end_line(document);
            markdown_cell(document, row->label);
        }
        add_card_row(page, row);
    }
    markdown_end_row(document);
    card_free(&card);
}

static void add_findings(struct page *page) {
    size_t count = page->report->findings.ranked.count, shown = MIN(count, page->most_rows);
    for (size_t rank = 0; rank < shown; rank++) {
        if (rank == 0 || rank == OPEN_FINDINGS)
            markdown_part(&page->document, rank ? "Smaller leaks" : NULL, "leak");
        add_finding(page, rank);
    }
    markdown_left_out(&page->document, count - shown, SETTING_ALL);
}

static void add_lost(struct page *page) {
    const struct lost *lost = &page->report->lost;
    struct markdown *document = &page->document;
    size_t shown = MIN(lost->lines.count, page->most_rows);
    markdown_paragraph(document, "%s " WORDING_LOST ".", quantity_size(lost->amount.value).text);
    markdown_table(document, NULL, (const char *[]){">Lost", ">Blocks", "Made at", NULL});
    for (size_t i = 0; i < shown; i++) {
        const struct lost_line *line = &lost->lines.items[i];
        markdown_cell(document, quantity_size(line->amount.value).text);
        markdown_cell(document, quantity_count(line->amount.count).text);
        markdown_frame(document, line->frame);
        if (line->indirect_bytes == line->amount.value)
            markdown_words(document, "indirectly");
        markdown_end_row(document);
    }
    markdown_left_out(document, lost->lines.count - shown, SETTING_ALL);
}

static void add_others(struct page *page, const id_array *ranks) {
    const struct leak_lines *lines = &page->report->lines;
    struct markdown *document = &page->document;
    if (lines->any_judged)
        markdown_table(document, leaks_wording_others(page->report),
                       (const char *[]){">Left", ">Most", "Line", "Verdict", NULL});
    else
        markdown_table(document, NULL, (const char *[]){">Left", ">Most", "Line", NULL});
    for (size_t i = 0; i < ranks->count; i++) {
        const struct leak_line *line = &lines->ranked.items[ranks->items[i]];
        markdown_cell(document, quantity_size(line->left.value).text);
        markdown_cell(document, quantity_size(line->most).text);
        markdown_frame(document, line->frame);
        if (lines->any_judged) {
            g_autofree char *remark = leaks_wording_remark(page->report, line);
            markdown_end_cell(document);
            markdown_words(document, "%s: %s", verdict_names[line->judgement.verdict], remark);
        }
        markdown_end_row(document);
    }
    markdown_left_out(document, lines->ranked.count - lines->growing_count - ranks->count,
                      SETTING_ALL);
}

static void add_stacks_of(struct page *page, const struct stack_evidence *evidence, size_t rank) {
    struct markdown *document = &page->document;
    const struct stack *stacks = evidence->outline.stacks.items;
    size_t first = evidence->first[rank], count = evidence->first[rank + 1] - first;
    for (size_t i = 0; i < count && (page->options->all || i < MOST_STACKS); i++) {
        const struct evidence_stack *stack = &evidence->stacks.items[first + i];
        markdown_frame(document, page->report->lines.ranked.items[rank].frame);
        markdown_break(document);
        markdown_words(document, "stack %zu of %zu", i + 1, count);
        markdown_end_cell(document);
        markdown_cell(document, quantity_size(stack->left.value).text);
        uint32_t at = stack->stack;
        for (int depth = 0; at && depth < MOST_FRAMES; at = stacks[at].parent, depth++) {
            markdown_frame(document, stacks[at].frame);
            markdown_break(document);
        }
        markdown_words(document, "%s", at ? "..." : "");
        markdown_end_row(document);
    }
}

static void add_stacks(struct page *page, const id_array *others) {
    struct stack_evidence evidence = {0};
    evidence_gather(&evidence, page->report->analysis, &page->report->lines);
    markdown_table(&page->document, "Stacks",
                   (const char *[]){"Line", ">Left", "Innermost first", NULL});
    for (size_t rank = 0; rank < page->report->lines.growing_count; rank++)
        add_stacks_of(page, &evidence, rank);
    for (size_t i = 0; i < others->count; i++)
        add_stacks_of(page, &evidence, others->items[i]);
    evidence_free(&evidence);
}

static void add_processes(struct page *page) {
    const struct profile *profile = &page->report->analysis->profile;
    struct markdown *document = &page->document;
    markdown_table(
        document, "Processes",
        (const char *[]){">Process", ">Left", ">Own peak", ">In common peak", "File", NULL});
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        struct process_total total = page->report->lines.by_process[i];
        markdown_words(document, "%" G_GINT64_FORMAT, process->pid);
        markdown_end_cell(document);
        markdown_cell(document, quantity_size(total.left_bytes).text);
        markdown_cell(document, quantity_size(process->peak_bytes).text);
        markdown_cell(document, quantity_size(total.at_peak).text);
        markdown_code(document, text_basename(process->path));
        markdown_end_row(document);
    }
}

static void add_objects(struct page *page) {
    id_array order = leaks_order_objects(page->report);
    size_t shown = MIN(order.count, page->most_rows);
    markdown_table(&page->document, "Objects that survived",
                   (const char *[]){">Objects", "Made at", NULL});
    for (size_t i = 0; i < shown; i++) {
        const struct leak_line *line = &page->report->lines.ranked.items[order.items[i]];
        markdown_cell(&page->document, quantity_count(line->objects).text);
        markdown_frame(&page->document, line->frame);
        markdown_end_row(&page->document);
    }
    markdown_left_out(&page->document, order.count - shown, SETTING_ALL);
    array_free(&order);
}

static void add_suppressed(struct page *page) {
    const struct suppressions *suppressions = &page->report->suppressions;
    struct markdown *document = &page->document;
    markdown_paragraph(document, "%s suppressed.",
                       quantity_size(page->report->lines.suppressed_bytes).text);
    markdown_table(document, "Suppressions", (const char *[]){">Suppressed", "Pattern", NULL});
    for (size_t i = 0; i < suppressions->rules.count; i++) {
        const struct suppression *rule = &suppressions->rules.items[i];
        if (amount_is_zero(rule->suppressed))
            continue;
        markdown_cell(document, quantity_size(rule->suppressed.value).text);
        markdown_code(document, rule->pattern);
        markdown_end_row(document);
    }
}

void leaks_print_markdown(const struct leak_report *report, const struct leaks_options *options,
                          FILE *out) {
    const struct profile *profile = &report->analysis->profile;
    const struct outcome *outcome = report->baseline ? &report->compared.outcome : NULL;
    g_autofree char *count = leaks_wording_count(report), *growth = leaks_wording_growth(report);
    g_autofree char *own = g_strconcat(count, growth, NULL), *arenas = leaks_wording_arenas(report);
    g_autofree char *compared = outcome ? outcome_headline(outcome, &profile->catalog) : NULL;
    g_autofree char *run = wording_capture(profile),
                    *peak = wording_peak(report->analysis, &report->lines);
    struct page page = {report, options,
                        markdown_begin(report->analysis, report->baseline, options->gates,
                                       outcome ? compared : own),
                        .most_rows = options->all ? SIZE_MAX : MOST_ROWS};
    if (outcome)
        markdown_outcome(&page.document, outcome, page.most_rows, SETTING_ALL);
    markdown_paragraph(&page.document, "%s %s %s", run, peak, outcome ? own : "");
    add_findings(&page);
    if (report->lines.growing_count)
        markdown_paragraph(&page.document, WORDING_CACHE_CAVEAT);
    if (report->lost.lines.count)
        add_lost(&page);
    id_array others = leaks_choose_others(report, options->all);
    add_others(&page, &others);
    if (options->stacks)
        add_stacks(&page, &others);
    if (profile->processes.count > 1)
        add_processes(&page);
    add_objects(&page);
    if (report->suppressions.rules_given || report->lines.suppressed_bytes)
        add_suppressed(&page);
    if (arenas)
        markdown_paragraph(&page.document, "%s", arenas);
    markdown_finish(&page.document, out);
    array_free(&others);
}
