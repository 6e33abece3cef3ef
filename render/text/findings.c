#include "render/text/findings.h"

#include "analysis/findings/routes.h"
#include "base/setting.h"
#include "base/text.h"
#include "render/holder.h"
#include "render/wording.h"

#include <inttypes.h>

enum {
    SPARK_WIDTH = 10,
    LABEL_WIDTH = 17,
    MOST_KEEPERS = 2,
    MOST_OTHER_LINES = 4,
    MOST_CALLERS = 3,
    MOST_PROCESSES = 8,
};

struct card {
    struct printer *printer;
    const struct leak_report *report;
    const struct leaks_options *options;
    const struct finding *finding;
    struct classifier *classifier;
    const struct profile *profile;
};

static const char *const keeping_reasons[KEEPINGS] = {
    [KEEPING_RESIZES] =
        "enlarges a block in step with the leak, as storing into a list or table does",
    [KEEPING_CHUNKS] = "adds equal blocks in step with the leak, as storing into a deque does",
    [KEEPING_LINKS] = "makes the links of the chain, so it probably links them too",
    [KEEPING_NODES] = "adds nodes to a tree or a linked list in step with the leak"};

static void print_label(struct printer *printer, const char *label) {
    printer_put(printer, INK_DIM, "   %-*s", LABEL_WIDTH, label);
}

static void print_note(const struct card *card, const char *label, const char *text) {
    if (!*text)
        return;
    print_label(card->printer, label);
    printer_paragraph(card->printer, INK_PLAIN, "%s", text);
}

static void print_heading(const struct card *card, size_t rank) {
    const struct finding *finding = card->finding;
    struct printer *printer = card->printer;
    g_autofree char *spark = wording_spark(finding->spark, SPARK_WIDTH, printer->unicode);
    g_autofree char *blocks = wording_blocks(card->profile, finding->left);
    printer_put(printer, INK_ALERT, "%-2zu GROWING  %s", rank + 1, spark);
    printer_put(printer, INK_PLAIN, "  ");
    if (profile_has_real_clock(card->profile))
        printer_put(printer, INK_PLAIN, "%s/s, ",
                    quantity_change("bytes", finding->judgement.bytes_per_second).text);
    if (finding->left.value < finding->judgement.growth_bytes)
        printer_put(printer, INK_PLAIN, "reached %s, freed at exit",
                    quantity_size(finding->most).text);
    else
        printer_put(printer, INK_PLAIN, "now %s", blocks);
    printer_end_line(printer);
}

static void print_place(const struct card *card, const char *label, uint32_t frame) {
    print_label(card->printer, label);
    printer_label(card->printer, card->classifier, frame, 0);
    printer_end_line(card->printer);
    g_autofree char *statement = sources_statement(card->options->sources, frame);
    if (!statement)
        return;
    print_label(card->printer, "");
    printer_put(card->printer, INK_BOLD, "  %s", statement);
    printer_end_line(card->printer);
    if (sources_file(card->options->sources, frame)->newer)
        print_note(card, "note",
                   "this file has changed since the capture, so that may be another line");
}

static void print_holder(const struct card *card) {
    const struct holder *holder = &card->finding->holder;
    g_autofree char *growth = holder_growth(holder, card->printer->unicode);
    g_autofree char *path = holder_path(holder, card->printer->unicode);
    g_autofree char *types = holder_types(holder);
    print_label(card->printer, holder->is_partial ? "partly held by" : "held by");
    printer_paragraph(card->printer, INK_BOLD, "%s", path);
    print_note(card, "", growth);
    print_note(card, "holding", types);
}

static void append_frame(GString *text, const struct card *card, uint32_t frame) {
    g_autofree char *name = wording_short_name(catalog_function(&card->profile->catalog, frame));
    g_autofree char *place = classifier_place(card->classifier, frame);
    g_string_append_printf(text, *place ? "%s (%s)" : "%s", name, place);
}

/* The first library below the line that allocates, with how deep the stack goes from there. */
static void append_library(GString *text, const struct card *card) {
    const struct stack *stacks = card->profile->catalog.stacks.items;
    uint32_t stack = card->profile->sites.items[card->finding->site].stack, package = 0;
    int64_t depth = 0;
    for (uint32_t at = stack; at > card->report->lines.owners.by_stack[stack];
         at = stacks[at].parent) {
        struct frame_class inner = classify(card->classifier, stacks[at].frame);
        depth += inner.role == ROLE_NONE;
        if (inner.role == ROLE_NONE && inner.origin != ORIGIN_SYSTEM && inner.origin != ORIGIN_MINE)
            package = inner.package;
    }
    if (package)
        g_string_append_printf(text, "%sallocates in %s (%s)", text->len ? "; " : "",
                               profile_name(card->profile, package),
                               quantity_counted(depth, "frame").text);
}

static void print_callers(const struct card *card) {
    struct route route = route_to(&card->report->lines.owners, card->finding->site);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 1; i < route.frames.count && i <= MOST_CALLERS; i++) {
        g_string_append(text, i > 1 ? ", from " : "");
        append_frame(text, card, route.frames.items[route.frames.count - 1 - i]);
    }
    const char *label = text->len ? "called from" : "";
    append_library(text, card);
    print_note(card, label, text->str);
    route_free(&route);
}

static void print_other_lines(const struct card *card) {
    const place_array *places = &card->finding->allocated_at;
    size_t shown = card->options->all ? places->count : MIN(places->count, 1 + MOST_OTHER_LINES);
    for (size_t i = 1; i < shown; i++) {
        const struct finding_place *place = &places->items[i];
        print_label(card->printer, i == 1 ? "grows with it" : "");
        printer_put(card->printer, INK_PLAIN, "%-9s ",
                    quantity_change("bytes", place->gained.value).text);
        printer_label(card->printer, card->classifier, place->frame, 0);
        printer_end_line(card->printer);
    }
    if (shown < places->count) {
        g_autofree char *more = g_strdup_printf(
            "and %s (%s)", quantity_counted((int64_t)(places->count - shown), "more line").text,
            setting_name(SETTING_ALL));
        print_note(card, "", more);
    }
}

static void print_processes(const struct card *card) {
    const struct finding *finding = card->finding;
    size_t count = finding->shares.count;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(count, MOST_PROCESSES); i++) {
        const struct finding_share *share = &finding->shares.items[i];
        const struct process *process = card->profile->processes.items[share->process];
        g_string_append(text, i ? ", " : "");
        if (process->pid)
            g_string_append_printf(text, "%" PRId64, process->pid);
        else
            g_string_append(text, text_basename(process->path));
        if (count > 1)
            g_string_append_printf(text, " (%s)",
                                   quantity_change("bytes", share->growth_bytes).text);
    }
    if (count > MOST_PROCESSES)
        g_string_append_printf(text, ", and more in %s", setting_name(SETTING_JSON));
    g_string_append_printf(text, count == 1 ? " only: %zu of %zu" : ": %zu of %zu", count,
                           card->profile->processes.count);
    print_note(card, count == 1 ? "in process" : "in processes", text->str);
}

static void print_arenas(const struct card *card, const char *label) {
    const struct finding *finding = card->finding;
    g_autofree char *text =
        g_strdup_printf("%s in pymalloc's arenas, which hide the line. To see it, record with %s.",
                        finding->only_arenas ? "unknown: it grows"
                                             : quantity_change("bytes", finding->arena_bytes).text,
                        setting_name(SETTING_MEMRAY_PYTHON_ALLOCATORS));
    print_note(card, label, text);
}

static void print_inferences(const struct card *card) {
    const struct finding *finding = card->finding;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!finding->kept_at.count) {
        if (!finding->holder.kind)
            g_string_append(text, "no container is seen to grow with it, so no line is named as "
                                  "keeping it");
    } else if (keeping_reasons[finding->kept_at.items[0].evidence]) {
        g_autofree char *place =
            classifier_place(card->classifier, finding->kept_at.items[0].frame);
        g_string_append_printf(text, "%s %s", *place ? place : "that line",
                               keeping_reasons[finding->kept_at.items[0].evidence]);
    }
    if (finding->allocated_at.count && finding->allocated_at.items[0].may_refill)
        g_string_append_printf(
            text,
            "%sPython reuses blocks of this size through free lists, so the line "
            "that made them may only have refilled one",
            text->len ? ". " : "");
    print_note(card, "inferred", text->str);
}

void finding_print(struct printer *printer, const struct leak_report *report,
                   const struct leaks_options *options, size_t rank) {
    const struct finding *finding = &report->findings.ranked.items[rank];
    const struct card card = {printer,
                              report,
                              options,
                              finding,
                              &report->analysis->classifier,
                              &report->analysis->profile};
    print_heading(&card, rank);
    if (finding->holder.kind)
        print_holder(&card);
    for (size_t i = 0; i < finding->kept_at.count && (options->all || i < MOST_KEEPERS); i++) {
        const struct finding_place *place = &finding->kept_at.items[i];
        const char *label = place->evidence == KEEPING_CENSUS ? "kept at" : "probably kept at";
        print_place(&card, i ? "or at" : label, place->frame);
    }
    if (finding->only_arenas) {
        print_arenas(&card, "made at");
    } else {
        bool partly = finding->arena_bytes > finding->gained_bytes / 2;
        print_place(&card, partly ? "partly made at" : "made at",
                    finding->allocated_at.items[0].frame);
        print_callers(&card);
        print_other_lines(&card);
        if (finding->arena_bytes)
            print_arenas(&card, finding->allocated_at.count > 1 ? "" : "grows with it");
    }
    if (card.profile->processes.count > 1)
        print_processes(&card);
    g_autofree char *reason = wording_growing(finding->judgement);
    print_note(&card, "measured", reason);
    print_inferences(&card);
    print_note(&card, "to fix", holder_advice(finding));
}
