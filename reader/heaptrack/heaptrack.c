#include "reader/heaptrack/heaptrack.h"

#include "base/text.h"
#include "reader/heaptrack/replay.h"

#include <inttypes.h>

static void add_facts(const struct heaptrack_decoder *decoder, fact_list *facts) {
    /* One-off allocations of glibc and GLib, which heaptrack's own reports leave out too. */
    static const char *const stock[] = {
        "__nss_module_allocate", "__gconv_read_conf",  "__new_exitfn", "tzset_internal",
        "dl_open_worker",        "g_main_context_new", "g_thread_self"};
    uint64_t version = decoder->program_version;
    facts_add_int(facts, FACT_FORMAT_VERSION, (int64_t)decoder->file_version);
    if (heaptrack_is_export(decoder))
        facts_add(facts, "recorded_by", "bytehound");
    else
        facts_add(facts, "recorded_by", "heaptrack %u.%u.%u", (uint8_t)(version >> 16),
                  (uint8_t)(version >> 8), (uint8_t)version);
    for (size_t i = 0; i < G_N_ELEMENTS(stock); i++)
        facts_add(facts, FACT_STOCK_SUPPRESSION, "leak:%s", stock[i]);
}

static bool read_capture(struct stream *stream, struct capture *capture, struct error *err) {
    struct heaptrack_decoder decoder;
    bool ok = heaptrack_open(&decoder, stream, err);
    if (ok) {
        capture->traces_heap = true;
        heaptrack_replay(&decoder, capture);
        add_facts(&decoder, &capture->facts);
        ok = heaptrack_finish(&decoder, capture, err);
    }
    heaptrack_close(&decoder);
    return ok;
}

static const struct layout {
    const char *name, *fields[2];
    enum heaptrack_type type;
    int first_id; /* -1 if records of the type are not numbered */
} layouts[] = {
    {"ALLOCATION", {"pair"}, HEAPTRACK_ALLOCATE, -1},
    {"FREE", {"pair"}, HEAPTRACK_FREE, -1},
    {"COMMAND", {0}, HEAPTRACK_COMMAND, -1},
    {"SYSTEM", {"page_bytes", "pages"}, HEAPTRACK_SYSTEM, -1},
    {"STRING", {0}, HEAPTRACK_STRING, 1},
    {"ADDRESS", {"address", "module"}, HEAPTRACK_ADDRESS, 1},
    {"NODE", {"address_id", "parent"}, HEAPTRACK_NODE, 1},
    {"PAIR", {"size", "node"}, HEAPTRACK_PAIR, 0},
    {"SNAPSHOT", {"ms"}, HEAPTRACK_CLOCK, -1},
    {"RSS", {"pages"}, HEAPTRACK_RSS, -1},
    {"SUPPRESSION", {0}, HEAPTRACK_SUPPRESSION, -1},
    {"ATTACHED", {0}, HEAPTRACK_ATTACHED, -1},
};

static void print_record(const struct heaptrack_decoder *decoder, int64_t *seen, FILE *out) {
    static const char *const frame_fields[] = {"function", "file", "line"};
    const struct layout *layout = layouts;
    while (layout->type != decoder->type)
        layout++;
    fputs(layout->name, out);
    if (layout->first_id >= 0)
        fprintf(out, " id=%" PRId64, layout->first_id + seen[layout - layouts]++);
    if (decoder->text) {
        text_print_line(out, " text=%s", decoder->text);
        return;
    }
    for (size_t i = 0; i < decoder->numbers.count; i++) {
        const char *field = i < 2 ? layout->fields[i] : frame_fields[(i - 2) % 3];
        bool is_address = decoder->type == HEAPTRACK_ADDRESS && i == 0;
        fprintf(out, is_address ? " %s=0x%" PRIx64 : " %s=%" PRIu64, field,
                decoder->numbers.items[i]);
    }
    fputc('\n', out);
}

static bool print_records(struct stream *stream, struct capture *capture, FILE *out,
                          struct error *err) {
    struct heaptrack_decoder decoder;
    bool ok = heaptrack_open(&decoder, stream, err);
    if (ok) {
        int64_t seen[G_N_ELEMENTS(layouts)] = {0};
        fprintf(out, "HEADER format=heaptrack version=%" PRIu64 "\n", decoder.file_version);
        while (!ferror(out) && heaptrack_next(&decoder))
            print_record(&decoder, seen, out);
        ok = heaptrack_finish(&decoder, capture, err);
    }
    heaptrack_close(&decoder);
    return ok;
}

const struct format heaptrack_format = {
    .name = "heaptrack",
    .rules = {.first_peak_wins = true, .temporary_means_at_once = true},
    .matches = heaptrack_matches,
    .read = read_capture,
    .print = print_records,
};
