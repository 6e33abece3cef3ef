#include "render/markdown/document.h"

#include "base/quantity.h"
#include "render/doubts.h"
#include "render/markdown/escape.h"
#include "render/notices.h"
#include "render/text/gates.h"
#include "render/wording.h"

enum {
    /* A comment has at most 65,536 characters. The rest is for a line or two of the user's own. */
    MOST_BYTES = 65000,
    MOST_LISTED = 10, /* gates or warnings; the others are folded */
    LABEL_COLUMNS = 120,
};

static GString *current(struct markdown *document) {
    return array_last(&document->parts).text;
}

G_GNUC_PRINTF(3, 0)
static void append_formatted(GString *out, bool in_table, const char *format, va_list arguments) {
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    markdown_append_prose(out, text, in_table);
}

void markdown_end_item(struct markdown *document) {
    struct markdown_part *part = &array_last(&document->parts);
    array_push(&part->ends, part->text->len);
}

void markdown_part(struct markdown *document, const char *fold, const char *noun) {
    array_push(&document->parts, (struct markdown_part){.text = g_string_new(NULL),
                                                        .notes = g_string_new(NULL),
                                                        .noun = noun,
                                                        .is_folded = fold != NULL});
    if (fold)
        g_string_printf(current(document), "<details><summary>%s</summary>\n\n", fold);
    markdown_end_item(document);
}

void markdown_paragraph(struct markdown *document, const char *format, ...) {
    markdown_part(document, NULL, "paragraph");
    va_list arguments;
    va_start(arguments, format);
    append_formatted(current(document), false, format, arguments);
    va_end(arguments);
    g_string_append_c(current(document), '\n');
    markdown_end_item(document);
}

void markdown_run(struct markdown *document, const struct profile *profile) {
    g_autofree char *run = wording_capture(profile);
    markdown_paragraph(document, "%s", run);
}

void markdown_title(struct markdown *document, const char *format, ...) {
    GString *text = current(document);
    g_string_append(text, array_last(&document->parts).ends.count > 1 ? "\n#### " : "#### ");
    va_list arguments;
    va_start(arguments, format);
    append_formatted(text, false, format, arguments);
    va_end(arguments);
    g_string_append(text, "\n\n");
}

static GString *continue_cell(struct markdown *document) {
    g_string_append(current(document), document->in_cell ? " " : "| ");
    document->in_cell = true;
    return current(document);
}

void markdown_words(struct markdown *document, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_formatted(continue_cell(document), true, format, arguments);
    va_end(arguments);
}

void markdown_code(struct markdown *document, const char *text) {
    markdown_append_code(continue_cell(document), text, true);
}

void markdown_frame(struct markdown *document, uint32_t frame) {
    size_t name_bytes;
    g_autofree char *label = wording_label(document->classifier, frame, LABEL_COLUMNS, &name_bytes);
    g_autofree char *name = g_strndup(label, name_bytes);
    markdown_code(document, name);
    if (label[name_bytes])
        markdown_code(document, g_strchug(label + name_bytes));
}

void markdown_break(struct markdown *document) {
    g_string_append(current(document), "<br>");
}

void markdown_end_cell(struct markdown *document) {
    continue_cell(document);
    document->in_cell = false;
}

void markdown_cell(struct markdown *document, const char *text) {
    markdown_words(document, "%s", text);
    markdown_end_cell(document);
}

void markdown_end_line(struct markdown *document) {
    if (document->in_cell)
        markdown_end_cell(document);
    g_string_append(current(document), "|\n");
}

void markdown_end_row(struct markdown *document) {
    markdown_end_line(document);
    markdown_end_item(document);
}

void markdown_columns(struct markdown *document, const char *const *names) {
    for (const char *const *name = names; *name; name++)
        markdown_cell(document, *name + (**name == '>'));
    markdown_end_line(document);
    for (const char *const *name = names; *name; name++)
        g_string_append(current(document), **name == '>' ? "|--:" : "|---");
    markdown_end_line(document);
}

void markdown_table(struct markdown *document, const char *fold, const char *const *names) {
    markdown_part(document, fold, "row");
    markdown_columns(document, names);
    array_last(&document->parts).ends.items[0] = current(document)->len;
}

void markdown_left_out(struct markdown *document, size_t count, enum setting setting) {
    struct markdown_part *part = &array_last(&document->parts);
    if (count)
        g_string_append_printf(part->notes, "\n%s left out (`%s`).\n",
                               quantity_counted((int64_t)count, part->noun).text,
                               setting_name(setting));
}

/* `marks` go before each sentence. */
static void add_list(struct markdown *document, const GPtrArray *sentences, const char *marks,
                     const char *fold, const char *noun) {
    for (size_t i = 0; i < sentences->len; i++) {
        if (i == 0 || i == MOST_LISTED)
            markdown_part(document, i ? fold : NULL, noun);
        g_string_append(current(document), marks);
        markdown_append_prose(current(document), sentences->pdata[i], false);
        g_string_append_c(current(document), '\n');
        markdown_end_item(document);
    }
}

static void add_gates(struct markdown *document, const struct gates *gates) {
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    for (int outcome = GATE_FAILED; outcome >= GATE_PASSED; outcome--)
        for (size_t i = 0; i < gates->list.count; i++)
            if ((int)gates->list.items[i].outcome == outcome)
                g_ptr_array_add(sentences, gate_sentence(&gates->list.items[i]));
    add_list(document, sentences, "- ", "More gates", "gate");
}

static void list_unread(GPtrArray *sentences, const struct profile *profile) {
    for (size_t i = 0; profile && i < profile->processes.count; i++) {
        const struct process *process = profile->processes.items[i];
        if (process->unread_children)
            g_ptr_array_add(sentences,
                            doubt_sentence((struct doubt){DOUBT_UNREAD_WORKERS, process,
                                                          .amount = process->unread_children}));
    }
}

static void add_warnings(struct markdown *document, const struct profile *profile,
                         const struct profile *baseline) {
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    g_autofree char **notices = notices_list(profile, baseline);
    for (char **notice = notices; *notice; notice++)
        g_ptr_array_add(sentences, *notice);
    list_unread(sentences, profile);
    list_unread(sentences, baseline);
    add_list(document, sentences, "> - **Warning:** ", "More warnings", "warning");
}

struct markdown markdown_begin(struct analysis *analysis, const struct analysis *baseline,
                               const struct gates *gates, const char *headline) {
    static const char *const verdicts[GATE_OUTCOMES] = {[GATE_PASSED] = "✅ Passed. ",
                                                        [GATE_UNJUDGED] = "⚠️ Cannot judge. ",
                                                        [GATE_FAILED] = "❌ FAILED. "};
    struct markdown document = {.classifier = &analysis->classifier};
    markdown_part(&document, NULL, "paragraph");
    g_string_printf(current(&document), "**%s",
                    gates && gates->list.count ? verdicts[gates->worst] : "");
    markdown_append_prose(current(&document), headline, false);
    g_string_append(current(&document), "**\n");
    markdown_end_item(&document);
    if (gates)
        add_gates(&document, gates);
    add_warnings(&document, &analysis->profile, baseline ? &baseline->profile : NULL);
    return document;
}

/* With as many of its items as end within `room` bytes. */
static void append_part(GString *out, const struct markdown_part *part, size_t room) {
    size_t count = part->ends.count - 1, kept = 0;
    if (!count && !part->notes->len)
        return;
    while (kept < count && part->ends.items[kept + 1] <= room)
        kept++;
    g_string_append_len(out, part->text->str, (gssize)part->ends.items[kept]);
    if (kept < count)
        g_string_append_printf(out, "\n%s left out, to fit the size of a comment.\n",
                               quantity_counted((int64_t)(count - kept), part->noun).text);
    g_string_append(out, part->notes->str);
    g_string_append(out, part->is_folded ? "\n</details>\n\n" : "\n");
}

static bool compose(GString *out, const struct markdown *document, size_t room) {
    g_string_truncate(out, 0);
    for (size_t i = 0; i < document->parts.count; i++)
        append_part(out, &document->parts.items[i], room);
    return out->len <= MOST_BYTES;
}

/* Each part gets the same room, the most with which all fit. A report has so few parts that this is
 * always more than a paragraph takes. */
void markdown_finish(struct markdown *document, FILE *out) {
    g_autoptr(GString) text = g_string_new(NULL);
    size_t fits = 0;
    for (size_t too_much = MOST_BYTES + 1; too_much - fits > 1;) {
        size_t room = (fits + too_much) / 2;
        *(compose(text, document, room) ? &fits : &too_much) = room;
    }
    compose(text, document, fits);
    fputs(text->str, out);
    for (size_t i = 0; i < document->parts.count; i++) {
        g_string_free(document->parts.items[i].text, TRUE);
        g_string_free(document->parts.items[i].notes, TRUE);
        array_free(&document->parts.items[i].ends);
    }
    array_free(&document->parts);
}
