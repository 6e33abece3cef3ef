#include "tracer/collector/holders.h"

#include "base/sampling.h"
#include "base/table.h"
#include "tracer/collector/variables.h"

enum {
    /* A path is kept if it holds this much: a quarter of the least growth that counts as a leak.
     * That is held between these parts of the heap, so a small one shows and a capture stays small.
     */
    LEAST_PATH_BYTES = 16 << 10,
    LEAST_PARTS = 500,
    MOST_PARTS = 20000,
    /* A path's largest rows are kept however small, since they say what its container is. */
    ROWS_ALWAYS_KEPT = 6,
    ROW_PARTS = 8, /* of the least path: what a further row must hold */
};

struct step {
    uint32_t parent, name, flags;
};

struct row_key {
    uint32_t path, node, type;
};

struct row {
    struct row_key key;
    uint64_t bytes, count;
};

struct sums {
    struct census_segment *segment;
    int64_t sample_bytes;
    struct names names;
    TABLE(struct step) steps;
    id_array by_path; /* each of the segment's paths as a step */
    TABLE(struct row_key) keys;
    ARRAY(struct row) rows;
};

static const char *text_at(const struct census_segment *segment, uint32_t text) {
    return text < CENSUS_TEXT_BYTES ? segment->texts + text : "";
}

/* The words of one variable become one root. */
static void name_paths(struct sums *sums, size_t block_room) {
    const struct census_path *paths = census_paths(sums->segment, block_room);
    size_t count = MIN(sums->segment->path_count, census_path_room(block_room));
    struct variables variables;
    variables_init(&variables, &sums->names);
    array_push(&sums->steps, (struct step){UINT32_MAX, 0, 0});
    array_push(&sums->by_path, 0);
    for (size_t i = 1; i < count; i++) {
        const char *text = text_at(sums->segment, paths[i].text);
        struct step step = {paths[i].parent < i ? sums->by_path.items[paths[i].parent] : 0,
                            paths[i].place ? variables_name(&variables, text, paths[i].offset,
                                                            paths[i].place == CENSUS_THREAD_LOCAL)
                                           : names_intern(&sums->names, text),
                            paths[i].flags};
        uint32_t id = table_intern(&sums->steps, &step);
        array_push(&sums->by_path, id);
    }
    variables_free(&variables);
}

static uint32_t step_of(const struct sums *sums, const struct census_block *block) {
    return block->path < sums->by_path.count ? sums->by_path.items[block->path] : 0;
}

static struct sample_weight weigh(const struct sums *sums, const struct census_block *block) {
    return sampling_weigh(sums->sample_bytes, (int64_t)census_size(block), block->address);
}

/* Gives the step that each is shown as: itself, or the remainder below its nearest kept ancestor.
 */
static uint32_t *prune(struct sums *sums, size_t block_count, uint64_t *least_bytes) {
    size_t count = sums->steps.count;
    g_autofree uint64_t *bytes = memory_new(uint64_t, count);
    for (size_t i = 0; i < block_count; i++)
        bytes[step_of(sums, &sums->segment->blocks[i])] +=
            (uint64_t)weigh(sums, &sums->segment->blocks[i]).bytes;
    for (size_t i = count; i-- > 1;)
        bytes[sums->steps.items[i].parent] += bytes[i];
    *least_bytes = CLAMP(LEAST_PATH_BYTES, bytes[0] / MOST_PARTS, bytes[0] / LEAST_PARTS);
    uint32_t *shown = memory_new(uint32_t, count),
             smaller = names_intern(&sums->names, "(smaller)");
    for (uint32_t i = 1; i < count; i++) {
        struct step step = sums->steps.items[i];
        if (shown[step.parent] != step.parent)
            shown[i] = shown[step.parent];
        else if (bytes[i] >= *least_bytes || step.flags & TRACE_REFERENCE_LOST)
            shown[i] = i;
        else
            shown[i] = table_intern(
                &sums->steps,
                &((struct step){step.parent, smaller, step.flags | TRACE_REFERENCE_REMAINDER}));
    }
    return shown;
}

static void add_row(struct sums *sums, struct row row) {
    uint32_t id = table_intern(&sums->keys, &row.key);
    if (id == sums->rows.count)
        array_push(&sums->rows, (struct row){.key = row.key});
    sums->rows.items[id].bytes += row.bytes;
    sums->rows.items[id].count += row.count;
}

static int compare_rows(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct row *a = left, *b = right;
    return a->key.path != b->key.path ? ORDER(a->key.path, b->key.path) : ORDER(b->bytes, a->bytes);
}

static void merge_small_rows(struct sums *sums, uint64_t least_bytes) {
    array_sort(&sums->rows, compare_rows, NULL);
    g_autofree struct row *rows = g_steal_pointer(&sums->rows.items);
    size_t count = sums->rows.count, rank = 0;
    array_free(&sums->rows);
    table_clear(&sums->keys);
    for (size_t i = 0; i < count; i++) {
        struct row row = rows[i];
        uint32_t flags = sums->steps.items[row.key.path].flags;
        rank = i && rows[i - 1].key.path == row.key.path ? rank + 1 : 0;
        bool is_kept = row.bytes >= least_bytes || flags & TRACE_REFERENCE_LOST ||
                       (rank < ROWS_ALWAYS_KEPT && !(flags & TRACE_REFERENCE_REMAINDER));
        row.key = is_kept ? row.key : (struct row_key){.path = row.key.path};
        add_row(sums, row);
    }
}

static struct trace_text short_text(const char *text) {
    return (struct trace_text){text, strnlen(text, CHANNEL_TEXT_BYTES)};
}

/* A step is written if a row has it or one below it. */
static void write_rows(const struct sums *sums, struct writer *writer) {
    g_autofree uint32_t *numbers = memory_new(uint32_t, sums->steps.count);
    for (size_t i = 0; i < sums->rows.count; i++)
        for (uint32_t at = sums->rows.items[i].key.path; at && !numbers[at];
             at = sums->steps.items[at].parent)
            numbers[at] = 1;
    for (uint32_t i = 1, last = 0; i < sums->steps.count; i++) {
        const struct step *step = &sums->steps.items[i];
        if (!numbers[i])
            continue;
        numbers[i] = ++last;
        writer_add_record(
            writer,
            &(struct trace_record){TRACE_REFERENCE, .numbers = {numbers[step->parent], step->flags},
                                   .texts = {short_text(names_text(&sums->names, step->name))}});
    }
    for (const struct row *row = sums->rows.items; row < sums->rows.items + sums->rows.count; row++)
        writer_add_record(
            writer, &(struct trace_record){
                        TRACE_HELD,
                        .numbers = {numbers[row->key.path], row->key.node, row->bytes, row->count},
                        .texts = {short_text(text_at(sums->segment, row->key.type))}});
}

void holders_write(struct census_segment *segment, size_t block_room, int64_t time_ns,
                   int64_t sample_bytes, struct writer *writer) {
    struct sums sums = {.segment = segment, .sample_bytes = sample_bytes};
    size_t block_count = MIN(segment->block_count, block_room);
    segment->texts[CENSUS_TEXT_BYTES - 1] = '\0';
    names_init(&sums.names);
    name_paths(&sums, block_room);
    uint64_t least_bytes;
    g_autofree uint32_t *shown = prune(&sums, block_count, &least_bytes);
    for (const struct census_block *block = segment->blocks; block < segment->blocks + block_count;
         block++) {
        struct sample_weight weight = weigh(&sums, block);
        add_row(&sums, (struct row){{shown[step_of(&sums, block)], block->node, block->type},
                                    (uint64_t)weight.bytes,
                                    (uint64_t)weight.blocks});
    }
    merge_small_rows(&sums, least_bytes / ROW_PARTS);
    writer_add_record(writer, &(struct trace_record){
                                  TRACE_CENSUS, .numbers = {(uint64_t)time_ns, segment->flags,
                                                            segment->pause_ns, sums.rows.count}});
    write_rows(&sums, writer);
    names_free(&sums.names);
    table_free(&sums.steps);
    array_free(&sums.by_path);
    table_free(&sums.keys);
    array_free(&sums.rows);
}
