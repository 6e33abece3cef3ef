#include "reader/pprof/pprof.h"

#include "model/limits.h"
#include "reader/pprof/print.h"
#include "reader/pprof/samples.h"

static void add_facts(struct pprof_tables *tables) {
    fact_list *facts = &tables->capture->facts;
    tables->capture->duration_ns = CLAMP(tables->numbers[PPROF_DURATION], 0, LIMIT_TIME_NS);
    if (tables->numbers[PPROF_TIME] > 0)
        facts_add_int(facts, FACT_START_NS, tables->numbers[PPROF_TIME]);
    const Pprof__ValueType *type = pprof_message(tables, PPROF_PERIOD_TYPE, 0);
    facts_add_int(facts, FACT_PERIOD, tables->numbers[PPROF_PERIOD]);
    facts_add(facts, FACT_PERIOD_TYPE, "%s", type ? pprof_text(tables, type->type) : "");
    facts_add(facts, FACT_PERIOD_UNIT, "%s", type ? pprof_text(tables, type->unit) : "");
    facts_add_int(facts, FACT_DECIMAL_THREADS, 1);
    for (size_t i = 0; i < tables->comments.count; i++)
        facts_add(facts, FACT_COMMENT, "%s", pprof_text(tables, tables->comments.items[i]));
}

/* What was read before a fault is of use only if it holds everything that its samples refer to. */
static bool read_capture(struct stream *stream, struct capture *capture, struct error *err) {
    struct pprof_tables tables;
    struct pprof_locations locations;
    bool damaged = capture_damaged(capture, stream, pprof_tables_read(&tables, stream, capture));
    stream->fault = STREAM_GOOD;
    if (tables.strings.count && tables.strings.items[0] != 0)
        stream_invalid(stream, "its first string is not the empty one");
    pprof_locations_build(&locations, &tables);
    pprof_samples_read(&tables, &locations);
    add_facts(&tables);
    bool has_samples = pprof_count(&tables, PPROF_SAMPLE) > 0;
    pprof_locations_free(&locations);
    pprof_tables_free(&tables);
    if (damaged && (stream->fault || !has_samples))
        return error_set(err, "%s: %s; the part before that does not make a pprof profile",
                         stream->path, facts_text(&capture->facts, FACT_ENDING_DETAIL));
    return !stream->fault || error_set(err, "%s: the pprof profile is corrupt or cut short: %s",
                                       stream->path, stream->problem.message);
}

static bool print_records(struct stream *stream, struct capture *capture, FILE *out,
                          struct error *err) {
    (void)err;
    pprof_print(stream, capture, out);
    return true;
}

const struct format pprof_format = {
    .name = "pprof",
    .matches = pprof_matches,
    .read = read_capture,
    .print = print_records,
};
