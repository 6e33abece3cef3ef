#include "reader/massif/massif.h"

#include "base/quantity.h"
#include "base/text.h"
#include "model/limits.h"
#include "reader/io/lines.h"
#include "reader/io/scan.h"
#include "reader/levels.h"
#include "reader/massif/tree.h"

#define FUNCTION_NOT_DETAILED "(not in a detailed snapshot)"

enum { NUMBER, TIME, HEAP, EXTRA, STACKS, FIELDS };

static const char *const field_names[FIELDS] = {
    "snapshot=", "time=", "mem_heap_B=", "mem_heap_extra_B=", "mem_stacks_B="};

/* Any clock but the first only stands for time. */
static const struct time_unit {
    const char *name, *counts;
    int64_t ns;
} time_units[] = {
    {"ms", NULL, NS_PER_MS}, {"i", "instructions", 1}, {"B", "bytes allocated and freed", 1}};

struct snapshot {
    int64_t fields[FIELDS];
    bool is_detailed;
    size_t first_holder, holder_count;
};

struct decoder {
    struct lines lines;
    struct capture *capture;
    FILE *out; /* if records are to be printed */
    const struct time_unit *unit;
    struct tree tree;
    ARRAY(struct snapshot) snapshots;
    holder_array holders;
};

static bool matches(const uint8_t *bytes, size_t size) {
    g_auto(GStrv) lines = lines_preview(bytes, size);
    char **line = lines;
    while (*line && g_str_has_prefix(*line, "desc:"))
        line++;
    if (!*line) /* it is cut short, and callgrind's also begin so */
        return line > lines && (strstr(lines[0], "desc: --") || strstr(lines[0], "desc: (none)"));
    if (!g_str_has_prefix(*line, "cmd:"))
        return false;
    bool is_cut = line > lines && !line[1];
    while (*line && !g_str_has_prefix(*line, "time_unit:"))
        line++;
    return *line || is_cut;
}

/* The next line that means something; NULL at the end, which is a fault unless it `may_end`. */
static const char *next_line(struct decoder *decoder, bool may_end) {
    struct lines *lines = &decoder->lines;
    while (capture_within_limits(decoder->capture, lines->stream) && lines_next(lines)) {
        const char *line = lines->text->str;
        if (lines_is_filler(line))
            continue;
        bool is_whole = lines->terminated || g_str_equal(line, "heap_tree=empty") ||
                        g_str_has_suffix(line, ")");
        if (is_whole && decoder->out)
            text_print_line(decoder->out, "%s", line);
        if (is_whole)
            return line;
        may_end = false;
    }
    if (!may_end && !lines->stream->fault)
        lines->stream->fault = STREAM_ENDED;
    return NULL;
}

static bool read_header(struct decoder *decoder) {
    fact_list *facts = &decoder->capture->facts;
    const char *line;
    while ((line = next_line(decoder, false)) && !scan_word(&line, "time_unit:")) {
        if (scan_word(&line, "cmd:") && !*facts_text(facts, FACT_COMMAND))
            facts_add(facts, FACT_COMMAND, "%s", scan_blanks(line));
        else if (scan_word(&line, "desc:") && !*facts_text(facts, "options"))
            facts_add(facts, "options", "%s", scan_blanks(line));
    }
    if (!line)
        return false;
    if (g_str_has_prefix(facts_text(facts, "options"), "xtree."))
        return stream_invalid(
            decoder->lines.stream,
            "this is an xtree report, whose snapshots are no timeline; record with --tool=massif");
    g_autofree char *name = g_strstrip(g_strdup(line));
    for (size_t i = 0; i < G_N_ELEMENTS(time_units); i++)
        if (g_str_equal(name, time_units[i].name))
            decoder->unit = &time_units[i];
    return decoder->unit ||
           stream_invalid(decoder->lines.stream, "the time unit is none of i, ms and B");
}

static bool not_due(struct decoder *decoder, const char *field) {
    return stream_invalid(decoder->lines.stream, "line %zu should be `%s` and a valid value",
                          decoder->lines.number, field);
}

static bool read_tree(struct decoder *decoder, struct snapshot *snapshot) {
    struct tree *tree = &decoder->tree;
    const char *line;
    while ((line = next_line(decoder, false)) && !tree_take(tree, line, decoder->lines.number))
        continue;
    if (!line)
        return false;
    if (tree->total_bytes != snapshot->fields[HEAP])
        return stream_invalid(tree->stream,
                              "the tree that ends in line %zu does not have its snapshot's bytes",
                              decoder->lines.number);
    snapshot->first_holder = decoder->holders.count;
    snapshot->holder_count = tree->holders.count;
    for (size_t i = 0; i < tree->holders.count; i++)
        array_push(&decoder->holders, tree->holders.items[i]);
    return decoder->holders.count <= LIMIT_ROWS ||
           stream_invalid(tree->stream, "its trees have more than the limit of %s leaves",
                          quantity_count(LIMIT_ROWS).text);
}

static bool read_snapshot(struct decoder *decoder, struct snapshot *snapshot) {
    *snapshot = (struct snapshot){0};
    for (size_t field = 0; field < FIELDS; field++) {
        const char *line = next_line(decoder, field == NUMBER && decoder->snapshots.count);
        uint64_t value;
        int64_t most = field == TIME ? LIMIT_TIME_NS / decoder->unit->ns : LIMIT_BLOCK_BYTES;
        if (!line)
            return false;
        if (!scan_word(&line, field_names[field]) || !scan_number(&line, 10, &value) ||
            value > (uint64_t)most || *scan_blanks(line))
            return not_due(decoder, field_names[field]);
        snapshot->fields[field] = (int64_t)value;
    }
    const char *line = next_line(decoder, false);
    if (!line)
        return false;
    bool is_known = scan_word(&line, "heap_tree=");
    if (is_known && scan_word(&line, "empty")) {
        snapshot->is_detailed = snapshot->fields[HEAP] == 0;
        return true;
    }
    snapshot->is_detailed = is_known && (scan_word(&line, "detailed") || scan_word(&line, "peak"));
    return snapshot->is_detailed ? read_tree(decoder, snapshot) : not_due(decoder, "heap_tree=");
}

/* A snapshot without a tree has only a total. Each site keeps what it had in the last tree, less
 * all that the heap has lost since, which may have been its own; the rest is no site's. */
static void state_snapshot(struct decoder *decoder, struct levels *levels,
                           const struct snapshot *snapshot, const struct snapshot *detailed) {
    int64_t rest = snapshot->fields[HEAP], lost = MAX(detailed->fields[HEAP] - rest, 0);
    for (size_t i = 0; i < detailed->holder_count; i++) {
        struct holder holder = decoder->holders.items[detailed->first_holder + i];
        int64_t bytes = MAX(holder.bytes - lost, 0);
        levels_state(levels, holder.site, (struct amount){.value = bytes});
        rest -= bytes;
    }
    if (rest)
        levels_state(levels, tree_site_named(&decoder->tree, FUNCTION_NOT_DETAILED),
                     (struct amount){.value = rest});
    levels_settle(levels, snapshot->fields[TIME] * decoder->unit->ns);
}

static void describe(struct decoder *decoder, const struct snapshot *highest, int64_t moments) {
    fact_list *facts = &decoder->capture->facts;
    facts_add_int(facts, FACT_NATIVE, 1);
    facts_add_int(facts, FACT_UNCOUNTED, 1);
    facts_add_int(facts, FACT_HIDES_SCAFFOLDING, 1);
    facts_add_int(facts, FACT_MAGNITUDE, highest->fields[HEAP]);
    facts_add_int(facts, "extra_bytes_at_peak", highest->fields[EXTRA]);
    facts_add_int(facts, "stack_bytes_at_peak", highest->fields[STACKS]);
    facts_add(facts, "time_unit", "%s", decoder->unit->name);
    if (decoder->unit->counts) {
        facts_add_int(facts, FACT_MADE_UP_CLOCK, 1);
        facts_add(facts, FACT_WARNING,
                  "its clock counts %s, and each is shown as a nanosecond; for real times, run "
                  "massif with --time-unit=ms",
                  decoder->unit->counts);
    }
    if (moments < (int64_t)decoder->snapshots.count)
        facts_add(facts, "note",
                  "%s of its %s have no stacks, and are not on the timeline; for all, run massif "
                  "with --detailed-freq=1",
                  quantity_count((int64_t)decoder->snapshots.count - moments).text,
                  quantity_counted((int64_t)decoder->snapshots.count, "snapshot").text);
}

/* Of the snapshots without a tree, only two are needed: for the peak, and for what was left. */
static void replay(struct decoder *decoder) {
    const struct snapshot *first = decoder->snapshots.items, *highest = first;
    const struct snapshot *last = &array_last(&decoder->snapshots);
    for (const struct snapshot *at = first; at <= last; at++)
        if (at->fields[HEAP] > highest->fields[HEAP] ||
            (at->fields[HEAP] == highest->fields[HEAP] && at->is_detailed && !highest->is_detailed))
            highest = at;
    struct levels levels;
    levels_init(&levels, decoder->capture);
    const struct snapshot *detailed = &(struct snapshot){0};
    for (const struct snapshot *at = first; at <= last; at++) {
        detailed = at->is_detailed ? at : detailed;
        if (at == detailed || at == highest || at == last)
            state_snapshot(decoder, &levels, at, detailed);
    }
    describe(decoder, highest, levels.moments);
    levels_free(&levels);
}

static bool decode(struct stream *stream, struct capture *capture, FILE *out, struct error *err) {
    struct decoder decoder = {.capture = capture, .out = out};
    lines_open(&decoder.lines, stream);
    tree_init(&decoder.tree, capture, stream);
    if (out)
        fputs("HEADER format=massif\n", out);
    bool ok = read_header(&decoder) || capture_unreadable(stream, "massif's header", err);
    for (struct snapshot snapshot; ok && read_snapshot(&decoder, &snapshot);)
        array_push(&decoder.snapshots, snapshot);
    if (decoder.snapshots.count) {
        lines_finish(&decoder.lines, capture, "massif's");
        replay(&decoder);
    } else if (ok) {
        ok = capture_unreadable(stream, "massif's first snapshot", err);
    }
    lines_close(&decoder.lines);
    tree_free(&decoder.tree);
    array_free(&decoder.snapshots);
    array_free(&decoder.holders);
    return ok;
}

static bool read_capture(struct stream *stream, struct capture *capture, struct error *err) {
    return decode(stream, capture, NULL, err);
}

static bool print_records(struct stream *stream, struct capture *capture, FILE *out,
                          struct error *err) {
    return format_print_by_decoding(decode, stream, capture, out, err);
}

const struct format massif_format = {
    .name = "massif",
    .rules = {.first_peak_wins = true},
    .matches = matches,
    .read = read_capture,
    .print = print_records,
};
