#include "render/holders.h"

#include "base/setting.h"
#include "base/text.h"
#include "render/text/printer.h"
#include "render/wording.h"

enum {
    LEAST_PARTS = 200, /* a path that does not rise shows if it holds this part of the rest */
    CHAIN_PARTS = 50,  /* a path shares a line with the one below if they differ by less */
    LINE_PARTS = 10,   /* a line of code is named only if it made this part of what a path holds */
    MOST_TYPES = 2,
    MOST_INDENTS = 8,
};

struct line {
    uint32_t path, above; /* `above` is the path of the line that it is under */
    size_t depth;
};

struct page {
    struct holders *holders;
    struct printer printer;
    bool knows_growth;
    struct stack_link *links; /* between the paths that show, in order of rank */
    int count_width;
};

static const struct holder *holder_at(const struct page *page, uint32_t path) {
    return &page->holders->by_path.items[path];
}

static bool is_root(const struct page *page, uint32_t path) {
    return page->holders->outline.stacks.items[path].parent == STACK_EMPTY;
}

static void add_holder(struct holder *sum, const struct holder *more) {
    amount_add(&sum->total, more->total);
    amount_add(&sum->first, more->first);
}

/* Links the paths that show. Adds up the other roots, as start-up state and as the rest. */
static void choose(struct page *page, const struct holders_options *options,
                   struct holder *start_up, struct holder *rest) {
    const id_array *ranked = &page->holders->ranked;
    for (size_t i = 0; !options->all && i < ranked->count; i++)
        if (is_root(page, ranked->items[i]) && holder_at(page, ranked->items[i])->is_start_up)
            add_holder(start_up, holder_at(page, ranked->items[i]));
    int64_t least =
        (holder_at(page, STACK_EMPTY)->total.value - start_up->total.value) / LEAST_PARTS;
    id_array shown = {0};
    for (size_t i = 0; i < ranked->count; i++) {
        const struct holder *holder = holder_at(page, ranked->items[i]);
        if (holder->is_start_up && !options->all)
            continue;
        bool matters = options->all || holder->rising_bytes || holder->total.value > least ||
                       (holder->flags & PATH_LOST && holder->total.value);
        if (matters && shown.count < options->most_paths)
            array_push(&shown, ranked->items[i]);
        else if (is_root(page, ranked->items[i]))
            add_holder(rest, holder);
    }
    while (shown.count) {
        uint32_t path = shown.items[--shown.count];
        struct stack_link *parent = &page->links[page->holders->outline.stacks.items[path].parent];
        page->links[path].next_sibling = parent->first_child;
        parent->first_child = path;
    }
    array_free(&shown);
}

static const char *rise_mark(const struct page *page) {
    return page->printer.unicode ? "▲" : "^";
}

static void print_figures(struct page *page, const struct holder *holder) {
    struct printer *printer = &page->printer;
    printer_put(printer, INK_PLAIN, "%9s ", quantity_size(holder->total.value).text);
    if (page->knows_growth)
        printer_put(printer, holder->is_rising ? INK_ALERT : INK_PLAIN, "%9s %s ",
                    holder_growth(holder) ? quantity_change("bytes", holder_growth(holder)).text
                                          : "",
                    holder->is_rising ? rise_mark(page) : " ");
    printer_put(printer, INK_PLAIN, "%*s  ", page->count_width,
                quantity_count(holder->total.count).text);
}

/* "1,200 str, 3 dict; app.py:40". What an object owns outside itself is not counted. */
static char *describe(struct page *page, const struct holder *holder) {
    struct holders *holders = page->holders;
    GString *text = g_string_new(NULL);
    for (size_t i = 0, listed = 0; i < holder->type_count && listed < MOST_TYPES; i++) {
        const struct holder_share *type = &holders->types.items[holder->first_type + i];
        const char *name = profile_name(&holders->analysis->profile, type->key);
        if (!g_str_equal(name, TYPE_STORAGE) && !g_str_equal(name, TYPE_BUFFER))
            g_string_append_printf(text, "%s%s %s", listed++ ? ", " : "",
                                   quantity_count(type->amount.count).text, name);
    }
    const struct holder_share *line =
        holder->line_count ? &holders->lines.items[holder->first_line] : NULL;
    if (line && line->amount.value > MAX(holder->own.value / 2, holder->total.value / LINE_PARTS)) {
        g_autofree char *place = classifier_place(&holders->analysis->classifier, line->key);
        if (*place)
            g_string_append_printf(text, "%sfrom %s", text->len ? " " : "", text_basename(place));
    }
    return g_string_free(text, FALSE);
}

static void print_line(struct page *page, struct line line) {
    struct printer *printer = &page->printer;
    const struct holder *holder = holder_at(page, line.path);
    g_autofree char *path = holders_path(page->holders, line.path);
    g_autofree char *above = holders_path(page->holders, line.above);
    const char *steps = path + (g_str_has_prefix(path, above) ? strlen(above) : 0);
    g_autoptr(GString) label = g_string_new(steps + (*steps == ' '));
    if (!printer->unicode)
        g_string_replace(label, "→", "->", 0);
    print_figures(page, holder);
    printer_put(printer, INK_PLAIN, "%*s", 2 * (int)MIN(line.depth, MOST_INDENTS), "");
    size_t indent = printer->column, room = printer->width - MIN(indent, printer->width);
    g_autofree char *fitted = text_fit(label->str, room, TEXT_KEEP_END);
    printer_put(printer, holder->is_rising ? INK_BOLD : INK_PLAIN, "%s", fitted);
    g_autofree char *what = describe(page, holder);
    g_autofree char *printable = text_printable(what);
    if (*what && printer->column + 2 + text_width(printable) > printer->width) {
        printer_end_line(printer);
        size_t needed = MIN(2 + text_width(printable), printer->width);
        printer_put(printer, INK_PLAIN, "%*s", (int)MIN(indent, printer->width - needed), "");
    }
    if (*what)
        printer_put(printer, INK_DIM, "  %s", what);
    printer_end_line(printer);
}

/* The end of the chain of paths that each hold hardly more than the next. */
static uint32_t end_of_chain(const struct page *page, uint32_t first) {
    int64_t bytes = holder_at(page, first)->total.value;
    uint32_t path = first;
    for (uint32_t next; (next = page->links[path].first_child); path = next)
        if (page->links[next].next_sibling ||
            holder_at(page, next)->total.value < bytes - bytes / CHAIN_PARTS)
            break;
    return path;
}

static void print_tree(struct page *page) {
    ARRAY(struct line) pending = {0};
    array_push(&pending, (struct line){.path = page->links[STACK_EMPTY].first_child});
    while (pending.count) {
        struct line line = pending.items[--pending.count];
        if (!line.path)
            continue;
        array_push(&pending,
                   (struct line){page->links[line.path].next_sibling, line.above, line.depth});
        line.path = end_of_chain(page, line.path);
        print_line(page, line);
        array_push(&pending,
                   (struct line){page->links[line.path].first_child, line.path, line.depth + 1});
    }
    array_free(&pending);
}

static void print_sum(struct page *page, const struct holder *sum, const char *name) {
    if (amount_is_zero(sum->total))
        return;
    print_figures(page, sum);
    printer_put(&page->printer, INK_DIM, "%s", name);
    printer_end_line(&page->printer);
}

static struct quantity time_of(const struct holders_process *chosen, size_t census) {
    return quantity_time(chosen->process->offset_ns + chosen->span.censuses[census].time_ns);
}

static void print_heading(struct page *page) {
    const struct holders *holders = page->holders;
    const struct profile *profile = &holders->analysis->profile;
    const struct holder *all = holder_at(page, STACK_EMPTY);
    const struct holders_process *only =
        holders->processes.count == 1 ? holders->processes.items : NULL;
    g_autofree char *run = wording_run(profile);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s: %s. %s held", text_basename(profile->processes.items[0]->file), run,
                    quantity_size(all->total.value).text);
    if (only)
        g_string_append_printf(text, " at %s",
                               only->span.censuses[only->span.last].flags & CENSUS_AT_EXIT
                                   ? "exit"
                                   : time_of(only, only->span.last).text);
    if (page->knows_growth)
        g_string_append_printf(text, ", %s since %s%s",
                               quantity_change("bytes", holder_growth(all)).text,
                               only ? "the census at " : "each one's first census",
                               only ? time_of(only, only->span.first).text : "");
    printer_paragraph(&page->printer, INK_PLAIN, "%s.", text->str);
}

static void print_early_endings(struct page *page) {
    const struct holders *holders = page->holders;
    int64_t count = 0, bytes = 0, lost_bytes = 0;
    for (size_t i = 0; i < holders->processes.count; i++) {
        const struct holders_process *chosen = &holders->processes.items[i];
        if (!chosen->ends_early)
            continue;
        count++;
        bytes += array_last(&chosen->process->censuses).held.value;
        lost_bytes += array_last(&chosen->process->censuses).lost_bytes;
    }
    if (!count)
        return;
    g_autofree char *who = holders->processes.count == 1
                               ? g_strdup("The program")
                               : g_strdup_printf("%s of the processes", quantity_count(count).text);
    g_autofree char *lost =
        g_strdup_printf(", of which %s was lost", quantity_size(lost_bytes).text);
    printer_paragraph(&page->printer, INK_PLAIN,
                      "%s let go of memory before exit, so this is an earlier census. %s shows "
                      "the %s held at exit%s.",
                      who, setting_name(SETTING_LAST), quantity_size(bytes).text,
                      lost_bytes ? lost : "");
}

static void print_advice(struct page *page, bool leaves_out) {
    const char *how = holders_most_censuses(page->holders) > 2
                          ? "was still rising"
                          : "rose between the only two censuses";
    g_autofree char *rose =
        g_strdup_printf("%s %s; `tracekit leaks` judges whether it leaks.", rise_mark(page), how);
    const char *growth = !page->knows_growth
                             ? "There is one census, so growth is unknown; a longer run has more."
                         : holder_at(page, STACK_EMPTY)->rising_bytes ? rose
                                                                      : "No path was still rising.";
    printer_end_line(&page->printer);
    printer_paragraph(&page->printer, INK_DIM,
                      "%s Each line counts all that is held through it.%s%s%s", growth,
                      leaves_out ? " " : "", leaves_out ? setting_name(SETTING_ALL) : "",
                      leaves_out ? " shows every path." : "");
}

void holders_print_text(struct holders *holders, const struct holders_options *options, FILE *out) {
    g_autofree struct stack_link *links = memory_new(struct stack_link, holders->by_path.count);
    struct page page = {.holders = holders,
                        .printer = printer_for(out),
                        .knows_growth = holders_most_censuses(holders) > 1,
                        .links = links};
    struct quantity count = quantity_count(holder_at(&page, STACK_EMPTY)->total.count);
    page.count_width = (int)MAX(strlen(count.text), strlen("BLOCKS"));
    struct holder start_up = {0}, rest = {0};
    choose(&page, options, &start_up, &rest);
    print_heading(&page);
    print_early_endings(&page);
    if (!holders->ranked.count) {
        printer_paragraph(&page.printer, INK_PLAIN, "No path %s.",
                          holders->analysis->selection.filter.sites ? "matches the selection"
                                                                    : "holds anything");
        return;
    }
    printer_end_line(&page.printer);
    printer_put(&page.printer, INK_DIM, "%9s %s%*s  PATH", "HELD",
                page.knows_growth ? "   GROWTH   " : "", page.count_width, "BLOCKS");
    printer_end_line(&page.printer);
    print_tree(&page);
    print_sum(&page, &rest, "(other roots)");
    print_sum(&page, &start_up, "(Python's start-up and imports)");
    print_advice(&page, !options->all);
}
