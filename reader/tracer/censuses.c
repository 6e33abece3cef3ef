#include "reader/tracer/censuses.h"

#include "base/quantity.h"
#include "model/limits.h"
#include "reader/symbols/demangle.h"

#include <inttypes.h>

enum {
    KNOWN_CENSUS_FLAGS = CENSUS_AT_EXIT | CENSUS_TELLS_LOST | CENSUS_HAS_PYTHON,
    KNOWN_PATH_FLAGS = PATH_LOST | PATH_CYCLES | PATH_REMAINDER,
};

_Static_assert(+CENSUS_AT_EXIT == TRACE_CENSUS_LAST &&
                   +CENSUS_TELLS_LOST == TRACE_CENSUS_TELLS_LOST &&
                   +CENSUS_HAS_PYTHON == TRACE_CENSUS_PYTHON &&
                   +PATH_LOST == TRACE_REFERENCE_LOST && +PATH_CYCLES == TRACE_REFERENCE_CYCLES &&
                   +PATH_REMAINDER == TRACE_REFERENCE_REMAINDER,
               "the model's flags are the file's");

void tracer_censuses_free(struct tracer_censuses *censuses) {
    array_free(&censuses->steps);
    array_free(&censuses->rows);
}

static bool corrupt(const struct tracer_censuses *censuses, const char *fault) {
    return stream_invalid(censuses->nodes->stream, "the file is corrupt: %s", fault);
}

static bool past_limit(const struct tracer_censuses *censuses, int64_t limit, const char *what) {
    return stream_invalid(censuses->nodes->stream, "more than the limit of %s %s",
                          quantity_count(limit).text, what);
}

static bool is_closed(const struct tracer_censuses *censuses) {
    return !censuses->awaited_rows || corrupt(censuses, "a census lacks some of its rows");
}

static bool has_step(const struct tracer_censuses *censuses, uint64_t number) {
    return number < censuses->steps.count ||
           stream_invalid(censuses->nodes->stream,
                          "the file is corrupt: reference %" PRIu64 " is not defined", number);
}

static bool commit(struct tracer_censuses *censuses) {
    struct capture *capture = censuses->nodes->capture;
    struct catalog *catalog = &capture->catalog;
    struct tracer_step *steps = censuses->steps.items;
    for (size_t i = 1; i < censuses->steps.count; i++) {
        uint32_t parent = steps[steps[i].parent].stack;
        steps[i].stack = parent;
        if (steps[i].depth > LIMIT_PATH_STEPS)
            continue;
        uint32_t frame = census_step(catalog, catalog->stacks.items[parent].frame, steps[i].name);
        size_t known = catalog->stacks.count;
        steps[i].stack = stacks_push(&catalog->stacks, parent, frame);
        if (catalog->stacks.count > known)
            capture->text_bytes += strlen(catalog_module(catalog, frame));
        if (!capture_within_limits(capture, censuses->nodes->stream))
            return false;
    }
    for (size_t i = 0; i < censuses->rows.count; i++) {
        struct capture_held row = censuses->rows.items[i];
        row.path = steps[row.path].stack;
        array_push(&capture->held, row);
    }
    array_push(&capture->censuses, censuses->open);
    /* A change between censuses is at most what both held. */
    uint16_t metric = capture_metric(capture, METRIC_HELD, "bytes", true);
    capture->metrics.items[metric].magnitude = 2 * censuses->sum;
    return true;
}

static bool begin(struct tracer_censuses *censuses, const uint64_t *numbers) {
    const struct capture *capture = censuses->nodes->capture;
    if (!is_closed(censuses))
        return false;
    if (!capture->traces_heap)
        return corrupt(censuses, "a census, but the heap was not recorded");
    if ((numbers[0] | numbers[2]) >= LIMIT_TIME_NS || (int64_t)numbers[0] < censuses->open.time_ns)
        return corrupt(censuses, "a census's time is impossible");
    if (capture->censuses.count == LIMIT_CENSUSES)
        return past_limit(censuses, LIMIT_CENSUSES, "censuses");
    if (numbers[3] > LIMIT_ROWS - capture->held.count)
        return past_limit(censuses, LIMIT_ROWS, "rows in censuses");
    censuses->open = (struct census){.time_ns = (int64_t)numbers[0],
                                     .pause_ns = (int64_t)numbers[2],
                                     .flags = numbers[1] & KNOWN_CENSUS_FLAGS,
                                     .program = censuses->program};
    censuses->awaited_rows = numbers[3];
    censuses->steps.count = censuses->rows.count = 0;
    array_resize(&censuses->steps, 1);
    return censuses->awaited_rows || commit(censuses);
}

/* Rust's thread_local! keeps the value in a variable of its own, nested in the one that was named.
 */
static uint32_t root_name(struct capture *capture, uint32_t symbol) {
    uint32_t name = demangle_name(capture, symbol);
    const char *text = names_text(&capture->catalog.names, name);
    const char *nested = strstr(text, "::{{constant}}::");
    nested = nested ? nested : strstr(text, "::__getit::");
    g_autofree char *outer = nested ? g_strndup(text, (size_t)(nested - text)) : NULL;
    return outer && *outer ? names_intern(&capture->catalog.names, outer) : name;
}

static bool add_step(struct tracer_censuses *censuses, const struct trace_record *record) {
    struct capture *capture = censuses->nodes->capture;
    if (!has_step(censuses, record->numbers[0]))
        return false;
    struct tracer_step parent = censuses->steps.items[record->numbers[0]];
    if (censuses->steps.count == LIMIT_ROWS)
        return past_limit(censuses, LIMIT_ROWS, "references in a census");
    uint32_t name = capture_name(capture, record->texts[0].bytes, record->texts[0].size);
    if (!name)
        name = names_intern(&capture->catalog.names, "(anonymous)");
    struct tracer_step step = {.parent = (uint32_t)record->numbers[0],
                               .name = parent.depth ? name : root_name(capture, name),
                               .flags = parent.flags | (record->numbers[1] & KNOWN_PATH_FLAGS),
                               .depth = parent.depth + 1};
    array_push(&censuses->steps, step);
    return capture_within_limits(capture, censuses->nodes->stream);
}

static bool add_row(struct tracer_censuses *censuses, const struct trace_record *record) {
    struct capture *capture = censuses->nodes->capture;
    const uint64_t *numbers = record->numbers;
    struct capture_held row = {.census = (uint32_t)capture->censuses.count};
    if (!has_step(censuses, numbers[0]) ||
        !tracer_nodes_stack(censuses->nodes, numbers[1], &row.native))
        return false;
    if (MAX(numbers[2], numbers[3]) > LIMIT_BLOCK_BYTES)
        return corrupt(censuses, "a census's size or count is impossible");
    censuses->sum += numbers[2] + numbers[3];
    if (censuses->sum > LIMIT_METRIC_SUM / 2)
        return stream_invalid(censuses->nodes->stream,
                              "the censuses add up to more than the limit of 2^61 bytes");
    row.path = (uint32_t)numbers[0];
    row.flags = censuses->steps.items[row.path].flags;
    row.type = capture_name(capture, record->texts[0].bytes, record->texts[0].size);
    row.amount = (struct amount){(int64_t)numbers[2], (int64_t)numbers[3]};
    capture->row_text_bytes += record->texts[0].size;
    amount_add(&censuses->open.held, row.amount);
    censuses->open.lost_bytes += row.flags & PATH_LOST ? row.amount.value : 0;
    array_push(&censuses->rows, row);
    return capture_within_limits(capture, censuses->nodes->stream) &&
           (--censuses->awaited_rows || commit(censuses));
}

bool tracer_censuses_take(struct tracer_censuses *censuses, const struct trace_record *record) {
    if (record->tag == TRACE_CENSUS)
        return begin(censuses, record->numbers);
    if (!censuses->awaited_rows)
        return corrupt(censuses, "a reference or a row is outside any census");
    return record->tag == TRACE_REFERENCE ? add_step(censuses, record) : add_row(censuses, record);
}

bool tracer_censuses_exec(struct tracer_censuses *censuses) {
    censuses->program++;
    return is_closed(censuses);
}
