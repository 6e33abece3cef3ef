#include "tracer/census/unrecorded.h"

#include "tracer/census/guard.h"
#include "tracer/census/python/work.h"
#include "tracer/census/scan.h"
#include "tracer/symbols.h"
#include "tracer/thread.h"

#include <gnu/libc-version.h>

enum {
    WORD = sizeof(uintptr_t),
    FIRST_ROOM = 1 << 16,
    /* The C library's chunks: a word that is the end of the one before, and the size with flags. */
    CHUNK_HEADER = 2 * WORD,
    CHUNK_FLAGS = 7,
    PREVIOUS_IN_USE = 1,
    IS_MAPPED = 2,
    /* A further heap begins with a header, and perhaps an arena. Their sizes vary by release. */
    LEAST_HEAP_HEADER = 4 * WORD,
    MOST_HEAP_HEADER = 4096,
    /* pymalloc's pools, from Python 3.10 on. */
    POOL_BYTES = 16 << 10,
    POOL_GRAIN = 16,
    POOL_CLASSES = 32,
    /* So many addresses that the allocator knows nothing of show that it cannot be asked. */
    MOST_REFUSALS = 5000,
};

struct pool {
    uint32_t used, padding;
    uintptr_t first_free, next_pool, previous_pool;
    uint32_t arena, size_class, unused_offset, last_offset;
};

static struct merging {
    struct block_list list;
    const struct census_block *recorded; /* the next to go into the list */
    uintptr_t covered;                   /* the end of what has been dealt with */
} merged;
static const struct census_block *recorded_end;
static struct pages room;

static struct search {
    const struct mappings *mappings;
    const struct mapping *mapping;
    bool has_chunks, has_pools;
    size_t (*usable_size)(void *block); /* of another allocator */
    struct marks targets;
    size_t refusals;
} search;

static ALWAYS_INLINE void append(struct census_block block) {
    if (UNLIKELY((merged.list.count + 1) * sizeof block > room.size_bytes)) {
        room.start = next.mremap(room.start, room.size_bytes, 2 * room.size_bytes, MREMAP_MAYMOVE);
        room.size_bytes *= 2;
        if (room.start == MAP_FAILED || merged.list.count > INT32_MAX)
            next._exit(1);
    }
    ((struct census_block *)room.start)[merged.list.count++] = block;
}

/* In order of address. One that overlaps a recorded block is that block. */
static ALWAYS_INLINE void add(uintptr_t address, size_t size) {
    while (merged.recorded < recorded_end && merged.recorded->address < address + size) {
        uintptr_t end = merged.recorded->address + census_size(merged.recorded);
        end += !merged.recorded->size_code;
        merged.covered = end > merged.covered ? end : merged.covered;
        append(*merged.recorded++);
    }
    if (address >= merged.covered) {
        append((struct census_block){address, census_size_code(size), .node = UNRECORDED_NODE});
        merged.covered = address + size;
    }
}

static ALWAYS_INLINE uintptr_t size_word(uintptr_t chunk) {
    return ((const uintptr_t *)chunk)[1];
}

/* Whether the next recorded block begins in that chunk. */
static ALWAYS_INLINE bool has_recorded(uintptr_t chunk, size_t size) {
    return merged.recorded < recorded_end && merged.recorded->address > chunk &&
           merged.recorded->address < chunk + size;
}

/* False, with nothing added, unless the chunks lead just to the end. Those in a thread's cache
 * count as in use, which at worst keeps a lost block from being called so. */
static bool add_chunks(uintptr_t chunk, uintptr_t end) {
    struct merging before = merged;
    for (bool is_sound = size_word(chunk) & PREVIOUS_IN_USE; is_sound;) {
        size_t size = size_word(chunk) & ~(uintptr_t)CHUNK_FLAGS, left = end - chunk;
        bool is_free = size == left || (size && size < left && size % CHUNK_HEADER == 0 &&
                                        !(size_word(chunk + size) & PREVIOUS_IN_USE));
        merged.list.has_freed |= is_free && has_recorded(chunk, size);
        if (size == left || (!size && left <= 2 * (size_t)CHUNK_HEADER)) /* the top, or a fence */
            return true;
        is_sound = size && size % CHUNK_HEADER == 0 && size < left;
        if (is_sound && size > CHUNK_HEADER && !is_free)
            add(chunk + CHUNK_HEADER, size - WORD);
        chunk += size;
    }
    merged = before;
    return false;
}

/* The first heap may be several mappings, as after a fork. Gives the last. */
static const struct mapping *add_heap(const struct mapping *heap) {
    const struct mapping *last = heap, *end = search.mappings->items + search.mappings->count;
    bool is_read = false;
    if (heap->kind == MAPPING_MALLOC && !heap->is_arena) {
        while (last + 1 < end && last[1].kind == MAPPING_MALLOC && !last[1].is_arena &&
               last[1].start == last->end)
            last++;
        is_read = add_chunks(heap->start, last->end);
    }
    for (size_t at = LEAST_HEAP_HEADER; heap->is_arena && !is_read && at < MOST_HEAP_HEADER;
         at += CHUNK_HEADER)
        is_read = add_chunks(heap->start + at, heap->start + ((const uintptr_t *)heap->start)[2]);
    merged.list.is_whole &= is_read;
    return last;
}

static bool add_mapped_chunk(uintptr_t page) {
    size_t size = size_word(page) - IS_MAPPED;
    if (*(const uintptr_t *)page || !size || size % (size_t)getpagesize() ||
        size > search.mapping->end - page)
        return false;
    add(page + CHUNK_HEADER, size - CHUNK_HEADER);
    return true;
}

static bool add_pool(uintptr_t start) {
    const struct pool *pool = (const struct pool *)start;
    size_t size = ((size_t)pool->size_class + 1) * POOL_GRAIN;
    if (start % POOL_BYTES || start + POOL_BYTES > search.mapping->end ||
        pool->size_class >= POOL_CLASSES || pool->last_offset != POOL_BYTES - size ||
        pool->unused_offset > POOL_BYTES || (pool->unused_offset - sizeof *pool) % size)
        return false;
    bool is_free[POOL_BYTES / POOL_GRAIN] = {0};
    for (uintptr_t at = pool->first_free;
         pool->used && at - start <= pool->last_offset && !is_free[(at - start) / POOL_GRAIN];
         at = *(const uintptr_t *)at)
        is_free[(at - start) / POOL_GRAIN] = true;
    for (size_t at = sizeof *pool; pool->used && at < pool->unused_offset; at += size)
        if (!is_free[at / POOL_GRAIN])
            add(start + at, size);
    if (merged.covered < start + POOL_BYTES)
        merged.covered = start + POOL_BYTES;
    return true;
}

/* With another allocator, a block is taken to begin where something points, past the last block. */
static void add_targets(uintptr_t start, uintptr_t end) {
    for (uintptr_t at = start; at < end; at += 1 << MARK_GRAIN_BITS) {
        if (at < merged.covered || !marks_has(&search.targets, (const void *)at))
            continue;
        search.refusals++; /* it may fault, which ends this page */
        size_t size = search.usable_size((void *)at);
        search.refusals--;
        if (size && size <= search.mapping->end - at)
            add(at, size);
    }
}

static void search_page(uintptr_t start, uintptr_t end, void *unused) {
    (void)unused;
    if (end <= merged.covered || start % (uintptr_t)getpagesize() ||
        (search.has_chunks && add_mapped_chunk(start)) || (search.has_pools && add_pool(start)))
        return;
    if (search.usable_size && search.mapping->kind != MAPPING_GUARDED &&
        search.refusals < MOST_REFUSALS)
        add_targets(start, end);
}

__attribute__((no_sanitize("address"))) static void mark_targets(uintptr_t start, uintptr_t end,
                                                                 void *unused) {
    (void)unused;
    for (const uintptr_t *word = (const uintptr_t *)start; (uintptr_t)(word + 1) <= end; word++)
        if (maps_find(search.mappings, *word))
            marks_add(&search.targets, (const void *)*word);
}

static void ask_other_allocator(void) {
    const struct mappings *all = search.mappings;
    struct symbol_table table;
    if (symbols_open((uintptr_t)next.malloc, &table))
        search.usable_size =
            (__typeof__(search.usable_size))symbols_address(&table, "malloc_usable_size");
    for (size_t i = 0; search.usable_size && i < all->count; i++)
        if (!mapping_is_reservation(&all->items[i]))
            scan_touched(all->items[i].start & -(uintptr_t)WORD, all->items[i].end, mark_targets,
                         NULL);
}

struct block_list unrecorded_find(struct census_segment *segment, const struct mappings *mappings,
                                  bool has_pools) {
    search.mappings = mappings;
    search.has_pools = has_pools;
    search.has_chunks =
        range_has(loader_range_at((uintptr_t)gnu_get_libc_version), (uintptr_t)next.malloc);
    /* Inside realloc(), a block's pointers may be in one that nothing points to yet. */
    merged = (struct merging){.list.is_whole = search.has_chunks && !threads_were_resizing_unseen(),
                              .recorded = segment->blocks};
    recorded_end = segment->blocks + segment->block_count;
    room.size_bytes = FIRST_ROOM * sizeof *recorded_end;
    room.start = graph_pages(room.size_bytes);
    if (!search.has_chunks)
        ask_other_allocator();
    for (const struct mapping *at = mappings->items; at < mappings->items + mappings->count; at++) {
        search.mapping = at;
        if (at->kind == MAPPING_MALLOC && search.has_chunks)
            at = add_heap(at);
        else if (at->kind != MAPPING_BINARY && at->kind != MAPPING_MAIN_STACK &&
                 !mapping_is_reservation(at))
            scan_touched(at->start, at->end, search_page, NULL);
    }
    while (merged.recorded < recorded_end)
        append(*merged.recorded++);
    merged.list.blocks = room.start;
    return merged.list;
}

void unrecorded_report(struct block_list list, struct census_segment *segment) {
    struct census_block *out = segment->blocks;
    for (size_t i = 0; i < list.count && out < recorded_end; i++)
        if (list.blocks[i].node != UNRECORDED_NODE)
            *out++ = list.blocks[i];
}
