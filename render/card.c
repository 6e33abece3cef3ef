#include "render/card.h"

#include "analysis/findings/routes.h"
#include "base/setting.h"
#include "render/holder.h"
#include "render/wording.h"

enum { MOST_KEEPERS = 2, MOST_OTHER_LINES = 4, MOST_CALLERS = 3, MOST_PROCESSES = 8 };

const char *const card_style_names[CARD_STYLES] = {
    [CARD_NOTE] = "note", [CARD_PATH] = "path", [CARD_PLACE] = "place", [CARD_GAIN] = "gain"};

struct writer {
    struct card *card;
    const struct leak_report *report;
    struct card_options options;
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

static void add_row(const struct writer *writer, enum card_style style, const char *label,
                    const char *text, uint32_t frame) {
    array_push(&writer->card->rows, (struct card_row){style, label, g_strdup(text), frame});
}

static void add_note(const struct writer *writer, const char *label, const char *text) {
    if (*text)
        add_row(writer, CARD_NOTE, label, text, FRAME_NONE);
}

static char *figures_of(const struct profile *profile, const struct finding *finding) {
    GString *text = g_string_new(NULL);
    g_autofree char *blocks = wording_blocks(profile, finding->left);
    if (profile_has_real_clock(profile))
        g_string_printf(text, "%s/s, ",
                        quantity_change("bytes", finding->judgement.bytes_per_second).text);
    if (finding->left.value < finding->judgement.growth_bytes)
        g_string_append_printf(text, "reached %s, freed at exit",
                               quantity_size(finding->most).text);
    else
        g_string_append_printf(text, "now %s", blocks);
    return g_string_free(text, FALSE);
}

static void add_holder(const struct writer *writer) {
    const struct holder *holder = &writer->finding->holder;
    g_autofree char *growth = holder_growth(holder, writer->options.unicode);
    g_autofree char *path = holder_path(holder, writer->options.unicode);
    g_autofree char *types = holder_types(holder);
    add_row(writer, CARD_PATH, holder->is_partial ? "partly held by" : "held by", path,
            holder->step);
    add_note(writer, "", growth);
    add_note(writer, "holding", types);
}

static void append_frame(GString *text, const struct writer *writer, uint32_t frame) {
    g_autofree char *name = wording_short_name(catalog_function(&writer->profile->catalog, frame));
    g_autofree char *place = classifier_place(writer->classifier, frame);
    g_string_append_printf(text, *place ? "%s (%s)" : "%s", name, place);
}

/* The first library below the line that allocates, with how deep the stack goes from there. */
static void append_library(GString *text, const struct writer *writer) {
    const struct stack *stacks = writer->profile->catalog.stacks.items;
    uint32_t stack = writer->profile->sites.items[writer->finding->site].stack, package = 0;
    int64_t depth = 0;
    for (uint32_t at = stack; at > writer->report->lines.owners.by_stack[stack];
         at = stacks[at].parent) {
        struct frame_class inner = classify(writer->classifier, stacks[at].frame);
        depth += inner.role == ROLE_NONE;
        if (inner.role == ROLE_NONE && inner.origin != ORIGIN_SYSTEM && inner.origin != ORIGIN_MINE)
            package = inner.package;
    }
    if (package)
        g_string_append_printf(text, "%sallocates in %s (%s)", text->len ? "; " : "",
                               profile_name(writer->profile, package),
                               quantity_counted(depth, "frame").text);
}

static void add_callers(const struct writer *writer) {
    struct route route = route_to(&writer->report->lines.owners, writer->finding->site);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 1; i < route.frames.count && i <= MOST_CALLERS; i++) {
        g_string_append(text, i > 1 ? ", from " : "");
        append_frame(text, writer, route.frames.items[route.frames.count - 1 - i]);
    }
    const char *label = text->len ? "called from" : "";
    append_library(text, writer);
    add_note(writer, label, text->str);
    route_free(&route);
}

static void add_other_lines(const struct writer *writer) {
    const place_array *places = &writer->finding->allocated_at;
    size_t shown = writer->options.all ? places->count : MIN(places->count, 1 + MOST_OTHER_LINES);
    for (size_t i = 1; i < shown; i++) {
        const struct finding_place *place = &places->items[i];
        add_row(writer, CARD_GAIN, i == 1 ? "grows with it" : "",
                quantity_change("bytes", place->gained.value).text, place->frame);
    }
    if (shown == places->count)
        return;
    g_autoptr(GString) more = g_string_new("and ");
    g_string_append(more, quantity_counted((int64_t)(places->count - shown), "more line").text);
    if (writer->options.names_flags)
        g_string_append_printf(more, " (%s)", setting_name(SETTING_ALL));
    add_note(writer, "", more->str);
}

static void add_processes(const struct writer *writer) {
    const struct finding *finding = writer->finding;
    size_t count = finding->shares.count;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(count, MOST_PROCESSES); i++) {
        const struct finding_share *share = &finding->shares.items[i];
        g_autofree char *name = wording_process(writer->profile->processes.items[share->process]);
        g_string_append_printf(text, "%s%s", i ? ", " : "", name);
        if (count > 1)
            g_string_append_printf(text, " (%s)",
                                   quantity_change("bytes", share->growth_bytes).text);
    }
    if (count > MOST_PROCESSES)
        g_string_append(text, ", and more");
    if (count > MOST_PROCESSES && writer->options.names_flags)
        g_string_append_printf(text, " in %s", setting_name(SETTING_JSON));
    g_string_append_printf(text, count == 1 ? " only: %zu of %zu" : ": %zu of %zu", count,
                           writer->profile->processes.count);
    add_note(writer, count == 1 ? "in process" : "in processes", text->str);
}

static void add_arenas(const struct writer *writer, const char *label) {
    const struct finding *finding = writer->finding;
    g_autofree char *text =
        g_strdup_printf("%s in pymalloc's arenas, which hide the line. To see it, record with %s.",
                        finding->only_arenas ? "unknown: it grows"
                                             : quantity_change("bytes", finding->arena_bytes).text,
                        setting_name(SETTING_MEMRAY_PYTHON_ALLOCATORS));
    add_note(writer, label, text);
}

static void add_inferences(const struct writer *writer) {
    const struct finding *finding = writer->finding;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!finding->kept_at.count) {
        if (!finding->holder.kind)
            g_string_append(text, "no container is seen to grow with it, so no line is named as "
                                  "keeping it");
    } else if (keeping_reasons[finding->kept_at.items[0].evidence]) {
        g_autofree char *place =
            classifier_place(writer->classifier, finding->kept_at.items[0].frame);
        g_string_append_printf(text, "%s %s", *place ? place : "that line",
                               keeping_reasons[finding->kept_at.items[0].evidence]);
    }
    if (finding->allocated_at.count && finding->allocated_at.items[0].may_refill)
        g_string_append_printf(
            text,
            "%sPython reuses blocks of this size through free lists, so the line "
            "that made them may only have refilled one",
            text->len ? ". " : "");
    add_note(writer, "inferred", text->str);
}

static void add_keepers(const struct writer *writer) {
    const place_array *places = &writer->finding->kept_at;
    for (size_t i = 0; i < places->count && (writer->options.all || i < MOST_KEEPERS); i++) {
        const char *label =
            places->items[i].evidence == KEEPING_CENSUS ? "kept at" : "probably kept at";
        add_row(writer, CARD_PLACE, i ? "or at" : label, NULL, places->items[i].frame);
    }
}

static void add_makers(const struct writer *writer) {
    const struct finding *finding = writer->finding;
    bool partly = finding->arena_bytes > finding->gained_bytes / 2;
    add_row(writer, CARD_PLACE, partly ? "partly made at" : "made at", NULL,
            finding->allocated_at.items[0].frame);
    add_callers(writer);
    add_other_lines(writer);
    if (finding->arena_bytes)
        add_arenas(writer, finding->allocated_at.count > 1 ? "" : "grows with it");
}

struct card card_of(const struct leak_report *report, const struct finding *finding,
                    struct card_options options) {
    struct analysis *analysis = report->analysis;
    struct card card = {.figures = figures_of(&analysis->profile, finding)};
    const struct writer writer = {
        &card, report, options, finding, &analysis->classifier, &analysis->profile};
    if (finding->holder.kind)
        add_holder(&writer);
    add_keepers(&writer);
    if (finding->only_arenas)
        add_arenas(&writer, "made at");
    else
        add_makers(&writer);
    if (analysis->profile.processes.count > 1)
        add_processes(&writer);
    g_autofree char *reason = wording_growing(finding->judgement);
    add_note(&writer, "measured", reason);
    add_inferences(&writer);
    add_note(&writer, "to fix", holder_advice(finding));
    return card;
}

void card_free(struct card *card) {
    for (size_t i = 0; i < card->rows.count; i++)
        g_free(card->rows.items[i].text);
    array_free(&card->rows);
    g_clear_pointer(&card->figures, g_free);
}
