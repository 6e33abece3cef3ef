#include "tracer/census/graph.h"

enum { LEAST_PART_BITS = 6, MOST_PART_BITS = 12, BUCKETS = 1 << 18, TEXT_SLOTS = 1 << 20 };

/* Blocks that lie further apart than this are indexed apart. */
#define CLUSTER_GAP_BYTES (UINT64_C(16) << 20)

struct graph graph;

/* A stretch of addresses, with the first block that ends after the start of each of its parts.
 * Those are small where blocks are, so that a search misses the cache only about twice. */
static struct cluster {
    uintptr_t start, end;
    unsigned part_bits;
    uint32_t *firsts;
} * clusters;
static size_t cluster_count, path_room, text_count;
static uint32_t *path_buckets, *text_slots, other_roots;

void *graph_pages(size_t size_bytes) {
    void *pages = pages_new(size_bytes ? size_bytes : 1);
    if (!pages)
        next._exit(1);
    return pages;
}

/* A block of no bytes still has its address. */
static uintptr_t end_of(const struct census_block *block) {
    return block->address + (block->size_code ? census_size(block) : 1);
}

static void index_cluster(size_t first, size_t end) {
    struct cluster *cluster = &clusters[cluster_count++];
    cluster->start = graph.blocks[first].address >> MOST_PART_BITS << MOST_PART_BITS;
    cluster->end = end_of(&graph.blocks[end - 1]);
    unsigned bits = LEAST_PART_BITS;
    while (bits < MOST_PART_BITS && (cluster->end - cluster->start) >> bits > end - first)
        bits++;
    cluster->part_bits = bits;
    size_t parts = ((cluster->end - cluster->start) >> bits) + 2;
    cluster->firsts = graph_pages(parts * sizeof *cluster->firsts);
    for (size_t part = 0, at = first; part < parts; part++) {
        while (at + 1 < end && end_of(&graph.blocks[at]) <= cluster->start + (part << bits))
            at++;
        cluster->firsts[part] = (uint32_t)at;
    }
}

void graph_open(struct census_segment *segment, size_t block_room, struct census_block *blocks,
                size_t count) {
    graph = (struct graph){segment, blocks, count, .paths = census_paths(segment, block_room)};
    path_room = census_path_room(block_room);
    path_buckets = graph_pages(BUCKETS * sizeof *path_buckets);
    text_slots = graph_pages(TEXT_SLOTS * sizeof *text_slots);
    segment->path_count = segment->text_bytes = 1;
    other_roots = graph_step(0, "(other roots)");
    clusters = graph_pages(graph.count * sizeof *clusters);
    for (size_t first = 0, end = 1; first < graph.count; end++) {
        if (end == graph.count ||
            graph.blocks[end].address > end_of(&graph.blocks[end - 1]) + CLUSTER_GAP_BYTES) {
            index_cluster(first, end);
            first = end;
        }
    }
    if (cluster_count) {
        graph.lowest = clusters->start;
        graph.span = clusters[cluster_count - 1].end - graph.lowest;
    }
}

static size_t first_after_in(size_t low, size_t high, uintptr_t address) {
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (end_of(&graph.blocks[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

size_t graph_first_after(uintptr_t address) {
    return first_after_in(0, graph.count, address);
}

struct census_block *graph_search(uintptr_t address) {
    const struct cluster *cluster = clusters;
    for (size_t count = cluster_count; count > 1; count -= count / 2)
        cluster += cluster[count / 2].start <= address ? count / 2 : 0;
    if (address >= cluster->end)
        return NULL;
    const uint32_t *firsts = &cluster->firsts[(address - cluster->start) >> cluster->part_bits];
    struct census_block *block = &graph.blocks[first_after_in(firsts[0], firsts[1], address)];
    return block->address <= address && address < end_of(block) ? block : NULL;
}

uint32_t graph_text(const char *text) {
    struct census_segment *segment = graph.segment;
    uint32_t hash = 0;
    size_t size = 0;
    for (; text[size]; size++)
        hash = (hash ^ (uint8_t)text[size]) * 16777619;
    uint32_t *slot;
    for (hash ^= hash >> 15; *(slot = &text_slots[hash % TEXT_SLOTS]); hash++)
        if (strcmp(segment->texts + *slot, text) == 0)
            return *slot;
    if (!size || text_count > TEXT_SLOTS / 2 || segment->text_bytes + size >= CENSUS_TEXT_BYTES)
        return 0;
    memcpy(segment->texts + segment->text_bytes, text, size);
    *slot = (uint32_t)segment->text_bytes;
    segment->text_bytes += size + 1;
    text_count++;
    return *slot;
}

uint32_t graph_path(struct census_path step) {
    uint64_t key = ((uint64_t)step.parent << 32 | step.text) ^ step.offset << 20;
    uint32_t *bucket = &path_buckets[(key * UINT64_C(0x9e3779b97f4a7c15) >> 40) % BUCKETS];
    for (uint32_t at = *bucket; at; at = graph.paths[at].next_in_bucket) {
        const struct census_path *path = &graph.paths[at];
        if (path->parent == step.parent && path->text == step.text && path->offset == step.offset &&
            path->place == step.place)
            return at;
    }
    if (graph.segment->path_count == path_room || !step.text ||
        graph.paths[step.parent].depth == UINT16_MAX)
        return step.parent ? step.parent : other_roots;
    step.depth = graph.paths[step.parent].depth + 1;
    step.flags |= graph.paths[step.parent].flags;
    step.next_in_bucket = *bucket;
    graph.paths[graph.segment->path_count] = step;
    return *bucket = (uint32_t)graph.segment->path_count++;
}
