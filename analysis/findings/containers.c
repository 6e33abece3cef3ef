#include "analysis/findings/containers.h"

#include "analysis/leaks/growth.h"
#include "base/text.h"
#include "model/sampled.h"

enum {
    /* Storage for 32 pointers. Smaller blocks are ordinary objects, and are most of what is read;
     * unless they come from realloc, as a list of a few large objects does. */
    LEAST_STORAGE_BYTES = 256,
    /* Of a size: a block within this of the last is the same table, rebuilt. The least growth of
     * any container is that of Python's lists, an eighth. */
    SAME_SIZE_SHARE = 20,
    /* Of the run so far: a list's block lasts a ninth of its life, which may have begun late. */
    LASTING_SHARE = 50,
    /* Of a block's life: its successor may be born so long before it dies, while items move over.
     */
    HANDOVER_SHARE = 10,
    /* Blocks of random sizes set so many records in a row only rarely; and if they are brief, there
     * are far more of them to choose from. */
    UNLINKED_RECORDS = 4,
    BRIEF_RECORDS = 8,
    /* Blocks that a line must hold to be taken for a cache. Fewer may be work in flight. */
    LEAST_CACHED_BLOCKS = 100,
    /* Of those: a full cache gains less between half way and the shutdown; a leak gains a third. */
    FULL_CACHE_SHARE = 10,
    /* 64 items and two links, since Python 3.5. */
    DEQUE_CHUNK_BYTES = 528,
    DEQUE_CHUNK_ITEMS = 64,
    /* Blocks of one item, such as an instance and its values. */
    MOST_BLOCKS_PER_ITEM = 3,
    /* A tuple of 20 items, the largest that CPython keeps in a free list. All are whole words. */
    LARGEST_FREE_LISTED_BYTES = 208,
    WORD_BYTES = 8,
};

/* Over the time that the next resize should take, for a leak whose pace is uneven. */
#define RESIZE_SLACK 1.25

/* Of the leak: a resize is never overdue by less, since several containers take turns. */
#define LEAST_OVERDUE 0.15

/* Callers and threads share a container, but a library's blocks under the same line do not. */
struct storage_key {
    uint32_t line, frame, allocator;
};

struct records {
    struct outgrown last, before;
    int64_t rebuilt; /* the last epoch in which a block of the size of `last` died */
    uint32_t site, count;
    int64_t successor_bytes; /* the most that came in one epoch after `last`, and stayed */
    bool linked;             /* `last` was born as its forerunner died */
    bool was_rebuilt;        /* ever, at any size */
    bool restarted;          /* a far smaller block came after a record: it may have been emptied */
};

struct storage {
    struct records lasting, all;
};

/* How many blocks a leak line held half way, and when a shutdown might begin. */
struct head_count {
    int64_t middle, late;
};

struct search {
    const struct leak_lines *leak_lines;
    const struct profile *profile;
    TABLE(struct storage_key) keys;
    ARRAY(struct storage) by_key;
    struct holding *held;
    struct head_count *by_line;
    int64_t sample_bytes; /* of smaller blocks only some were picked, so they form no series */
    int64_t first, last;  /* the epochs that are judged */
};

static const struct profile *profile_of(const struct leak_lines *leak_lines) {
    return leak_lines->owners.classifier->profile;
}

static struct storage_key key_of(const struct search *search, uint32_t site) {
    const struct profile *profile = search->profile;
    return (struct storage_key){
        search->leak_lines->by_site[site],
        profile->catalog.stacks.items[profile->sites.items[site].stack].frame,
        profile_context(profile, site)->allocator};
}

static bool reallocates(const struct search *search, uint32_t site) {
    uint32_t allocator = profile_context(search->profile, site)->allocator;
    return allocator == ALLOCATOR_REALLOC || allocator == ALLOCATOR_PYMALLOC_REALLOC;
}

static int64_t handover_start(struct outgrown block) {
    return block.died - (block.died - block.born) / HANDOVER_SHARE;
}

static void note_block(struct records *records, uint32_t site, struct outgrown block) {
    int64_t margin = records->last.bytes / SAME_SIZE_SHARE;
    if (block.bytes <= records->last.bytes + margin) {
        /* A block of this size that does not take over from the last is another container's. */
        if (block.bytes >= records->last.bytes - margin && block.born <= records->rebuilt &&
            block.born >= handover_start(records->last)) {
            records->rebuilt = block.died;
            records->was_rebuilt = true;
        }
        records->restarted |=
            block.born >= records->last.died && block.bytes < records->last.bytes / 2;
        return;
    }
    bool follows = records->count && block.born >= handover_start(records->last);
    /* Two containers that are resized at once have a mean between their sizes: a half step. */
    bool is_mean =
        block.total_bytes != block.bytes || records->last.total_bytes != records->last.bytes;
    bool overlaps = is_mean && records->count && block.born >= records->before.died;
    *records = (struct records){
        .last = block,
        .before = records->last,
        .rebuilt = block.died,
        .site = site,
        .restarted = records->restarted,
        .was_rebuilt = records->was_rebuilt,
        .count = follows || overlaps ? records->count + 1 : 1,
        .linked = follows && (block.born <= records->last.died || block.born == records->rebuilt)};
}

static void note_lifetime(struct search *search, uint32_t site, struct outgrown block,
                          bool lasted) {
    const struct storage_key key = key_of(search, site);
    uint32_t index = table_intern(&search->keys, &key);
    array_resize(&search->by_key, search->keys.count);
    note_block(&search->by_key.items[index].all, site, block);
    if (lasted)
        note_block(&search->by_key.items[index].lasting, site, block);
}

static int64_t shutdown_of(const struct search *search) {
    return search->last - (search->last - search->first) / SHUTDOWN_SHARE;
}

static void count_blocks(const struct search *search, uint32_t site, const struct entry *row,
                         int64_t died) {
    struct head_count *blocks = &search->by_line[search->leak_lines->by_site[site]];
    int64_t middle = (search->first + search->last) / 2, late = shutdown_of(search);
    blocks->middle += row->born <= middle && middle < died ? row->amount.count : 0;
    blocks->late += row->born <= late && late < died ? row->amount.count : 0;
}

static void note_held(const struct search *search, uint32_t site, struct amount amount) {
    struct holding *held = &search->held[site];
    if (!held->amount.count || amount.value / amount.count < held->object_bytes)
        held->object_bytes = amount.value / amount.count;
    amount_add(&held->amount, amount);
    if (amount.value % WORD_BYTES == 0 &&
        amount.value / amount.count <= LARGEST_FREE_LISTED_BYTES &&
        allocator_family(profile_context(search->profile, site)->allocator) == FAMILY_PYMALLOC)
        held->free_listed_bytes += amount.value;
}

static void note_freed(struct search *search, uint32_t site, const struct entry *row,
                       int64_t died) {
    int64_t lived = died - row->born, bytes = row->amount.value / row->amount.count;
    bool lasted = lived >= MAX(2, (died - search->first) / LASTING_SHARE);
    if (lasted && died >= shutdown_of(search))
        note_held(search, site, row->amount);
    if (bytes >= search->sample_bytes &&
        (bytes >= LEAST_STORAGE_BYTES || (bytes > 0 && reallocates(search, site))))
        note_lifetime(search, site, (struct outgrown){bytes, row->amount.value, row->born, died},
                      lasted);
}

static void note_successor(struct records *records, const struct entry *row) {
    if (row->born >= handover_start(records->last))
        records->successor_bytes = MAX(records->successor_bytes, row->amount.value);
}

static void note_survivor(struct search *search, uint32_t site, const struct entry *row) {
    note_held(search, site, row->amount);
    if (row->amount.value < LEAST_STORAGE_BYTES && !reallocates(search, site))
        return;
    const struct storage_key key = key_of(search, site);
    uint32_t index = table_find(&search->keys, &key);
    if (index < search->by_key.count) {
        note_successor(&search->by_key.items[index].lasting, row);
        note_successor(&search->by_key.items[index].all, row);
    }
}

static void read_lifetimes(struct search *search, const struct process *process, int64_t first,
                           int64_t last) {
    struct entry_reader rows = entries_open(
        &process->entries, (struct entry_key){ENTRY_LIFETIME, METRIC_ID_HEAP, first}, last);
    while (entries_next(&rows)) {
        for (size_t i = 0; i < rows.count; i++) {
            const struct entry *row = &rows.items[i];
            uint32_t site = process->first_site + row->site;
            if (row->born == rows.epoch || row->born > search->last || row->amount.count <= 0 ||
                search->leak_lines->by_site[site] == NO_GROUP)
                continue;
            int64_t died = rows.epoch == NO_EPOCH ? INT64_MAX : rows.epoch;
            count_blocks(search, site, row, died);
            if (died > search->last)
                note_survivor(search, site, row);
            else
                note_freed(search, site, row, died);
        }
    }
    entries_close(&rows);
}

/* Whether any frame between the site's leak line and its allocation passes the test. */
static bool passes_through(const struct leak_lines *leak_lines, uint32_t site,
                           bool (*test)(const struct catalog *, uint32_t frame)) {
    const struct profile *profile = profile_of(leak_lines);
    const struct stack *stacks = profile->catalog.stacks.items;
    uint32_t stack = profile->sites.items[site].stack;
    for (uint32_t at = stack; at > leak_lines->owners.by_stack[stack]; at = stacks[at].parent)
        if (test(&profile->catalog, stacks[at].frame))
            return true;
    return false;
}

static bool is_python(const struct catalog *catalog, uint32_t frame) {
    return catalog->frames.items[frame].kind == FRAME_PYTHON;
}

/* These grow with a leak and keep nothing. `weakref.finalize` does keep its arguments. */
static bool is_weak_container(const struct catalog *catalog, uint32_t frame) {
    const char *file = text_basename(catalog_file(catalog, frame));
    return g_str_equal(file, "_weakrefset.py") ||
           (g_str_equal(file, "weakref.py") &&
            !g_str_has_suffix(catalog_function(catalog, frame), "__init__"));
}

static bool is_node_container(const struct catalog *catalog, uint32_t frame) {
    static const char *const endings[] = {
        "/bits/stl_tree.h", "/bits/stl_list.h", "/bits/forward_list.h", "/v1/__tree",
        "/v1/list",         "/v1/forward_list", "/btree/node.rs",       "/linked_list.rs"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(catalog_file(catalog, frame), endings[i]))
            return true;
    return false;
}

/* The frame of the site's leak line; NULL if that is not code. */
static const struct frame *line_of(const struct leak_lines *leak_lines, uint32_t site) {
    uint32_t frame = leak_lines->ranked.items[leak_lines->by_site[site]].frame;
    const struct frame *line = &profile_of(leak_lines)->catalog.frames.items[frame];
    return line->flags & FRAME_PLACEHOLDER ? NULL : line;
}

int64_t site_chunks(const struct leak_lines *leak_lines, uint32_t site, struct holding held) {
    const struct frame *line = held.amount.count > 0 ? line_of(leak_lines, site) : NULL;
    if (!line || line->kind != FRAME_PYTHON || held.object_bytes > DEQUE_CHUNK_BYTES)
        return 0;
    int64_t excess = held.amount.value - held.amount.count * held.object_bytes;
    int64_t each = DEQUE_CHUNK_BYTES - held.object_bytes;
    if (!each)
        return excess ? 0 : held.amount.count;
    /* Among items of one size, the chunks are what is left over. */
    int64_t chunks = excess % each ? 0 : excess / each;
    int64_t blocks_per_chunk = chunks > 0 ? held.amount.count / chunks : 0;
    return blocks_per_chunk > DEQUE_CHUNK_ITEMS / 2 &&
                   blocks_per_chunk <= (int64_t)DEQUE_CHUNK_ITEMS * MOST_BLOCKS_PER_ITEM + 1
               ? chunks
               : 0;
}

bool site_adds_nodes(const struct leak_lines *leak_lines, uint32_t site) {
    return line_of(leak_lines, site) && passes_through(leak_lines, site, is_node_container);
}

enum container_rank site_rank(const struct leak_lines *leak_lines, uint32_t site) {
    return passes_through(leak_lines, site, is_python) ? CONTAINER_LIBRARY : CONTAINER_OWN;
}

struct container container_at(const struct leak_lines *leak_lines, uint32_t site,
                              enum keeping evidence, struct amount storage) {
    enum container_rank rank = site_rank(leak_lines, site);
    return (struct container){.line = leak_lines->by_site[site],
                              .site = site,
                              .evidence = evidence,
                              .rank = evidence == KEEPING_NODES ? CONTAINER_NODES : rank,
                              .storage = storage,
                              .route = route_to(&leak_lines->owners, site)};
}

/* A list that fills and is emptied sets records too, but its largest block does not stay. */
static bool was_emptied(const struct search *search, const struct records *records) {
    int64_t ending = search->last - MAX(2, (search->last - search->first) / LASTING_SHARE);
    return records->restarted && records->successor_bytes < records->last.bytes &&
           records->last.died < ending;
}

/* Evictions use up a hash table's slots, so a full cache's table grows once more, just as a leak's
 * would. What tells them apart is that the line's own entries have stopped adding up. */
static bool is_cache(const struct search *search, uint32_t site) {
    struct head_count blocks = search->by_line[search->leak_lines->by_site[site]];
    return blocks.late >= LEAST_CACHED_BLOCKS &&
           blocks.late - blocks.middle < blocks.late / FULL_CACHE_SHARE;
}

static void add_container(container_array *containers, const struct search *search,
                          const struct storage *storage) {
    const struct leak_lines *leak_lines = search->leak_lines;
    const struct records *lasting = &storage->lasting, *all = &storage->all;
    bool brief = all->count >= BRIEF_RECORDS && all->successor_bytes >= all->last.bytes &&
                 all->last.bytes > lasting->last.bytes + lasting->last.bytes / SAME_SIZE_SHARE;
    const struct records *records = brief ? all : lasting;
    if (!(brief || lasting->linked || lasting->count >= UNLINKED_RECORDS) ||
        was_emptied(search, records) || is_cache(search, records->site) ||
        !line_of(leak_lines, records->site) ||
        passes_through(leak_lines, records->site, is_weak_container))
        return;
    struct container container = container_at(leak_lines, records->site, KEEPING_RESIZES,
                                              (struct amount){records->last.bytes, 1});
    if (brief && !reallocates(search, records->site))
        container.rank = CONTAINER_COPIED;
    container.last = records->last;
    container.was_rebuilt = records->was_rebuilt;
    container.before = brief ? records->last : records->before; /* brief ones have no pause */
    /* A table may be rebuilt at one size, in several blocks. Nothing is reallocated to its size. */
    bool extends = reallocates(search, records->site);
    int64_t outgrown = extends ? records->last.bytes : records->last.total_bytes;
    container.outlived = (extends || records->rebuilt == records->last.died) &&
                         records->successor_bytes - outgrown > outgrown / SAME_SIZE_SHARE;
    array_push(containers, container);
}

void containers_find(container_array *containers, const struct leak_lines *leak_lines,
                     const struct process *process, struct range ticks, struct holding *held) {
    struct search search = {.leak_lines = leak_lines,
                            .profile = profile_of(leak_lines),
                            .sample_bytes = process_sample_bytes(process),
                            .held = held,
                            .by_line = memory_new(struct head_count, leak_lines->ranked.count),
                            .first = (int64_t)ticks_epoch(process, ticks.first),
                            .last = (int64_t)ticks_epoch(process, ticks.last + 1) - 1};
    read_lifetimes(&search, process, search.first, (int64_t)process->epochs.count);
    read_lifetimes(&search, process, NO_EPOCH, 0);
    /* Between dumps, what seems one block that was outgrown may be any that came and went. */
    for (size_t i = 0; i < search.by_key.count && !process->states_heap; i++)
        add_container(containers, &search, &search.by_key.items[i]);
    table_free(&search.keys);
    array_free(&search.by_key);
    g_free(search.by_line);
}

static double progress_at(const struct trend *trend, const struct curves *curves,
                          const struct process *process, int64_t epoch) {
    int64_t time_ns = process->offset_ns + process->epochs.items[epoch].end_ns;
    return trend_progress(trend, curves_point_at(curves, time_ns));
}

bool container_keeps_up(const struct container *container, const struct trend *trend,
                        const struct curves *curves, const struct process *process) {
    if (container->evidence != KEEPING_RESIZES)
        return !container->chunks || trends_match(container->chunks, trend);
    /* Each block lasts longer than the one before by the factor that it is larger. */
    double factor = RESIZE_SLACK * (double)container->last.bytes / (double)container->before.bytes;
    const int64_t resizes[] = {container->before.born, container->last.born, container->last.died};
    for (size_t i = 1; i < (container->outlived ? 3U : 2U); i++) {
        double earlier = progress_at(trend, curves, process, resizes[i - 1]);
        double later = progress_at(trend, curves, process, resizes[i]);
        if (1 - later <= MAX(factor * (later - earlier), LEAST_OVERDUE))
            return true;
    }
    return false;
}
