#include "tracer/census/scan.h"

#include "tracer/census/guard.h"

#include <sys/sysinfo.h>

enum {
    WORD = sizeof(uintptr_t),
    /* Pointers below this many have no step of their own, so that paths stay few. */
    MOST_POINTER_STEPS = 4,
    /* From this size on it pays to ask which pages were ever touched. */
    LARGE_BYTES = 1 << 17,
    PAGES_AT_ONCE = 512,
};

struct words {
    uintptr_t start, end;
    const struct census_block *block; /* that they are in; or NULL, and they are `root` */
    struct census_path root;
    uintptr_t root_start;
    bool skips_headers;
};

static uint32_t *queue, pointer_text;
static size_t queue_start, queue_end;

/* While lost blocks are sorted: the one that is being followed, and the path of all such so far. */
static const struct census_block *leader;
static uint32_t directly_lost, indirectly_lost;

void scan_open(void) {
    queue = graph_pages(graph.count * sizeof *queue);
    pointer_text = graph_text("*");
}

void scan_hold(struct census_block *block, uint32_t path) {
    block->path = path;
    queue[queue_end++] = (uint32_t)(block - graph.blocks);
}

static size_t count_pointer_steps(uint32_t path) {
    size_t count = 0;
    for (; graph.paths[path].text == pointer_text; path = graph.paths[path].parent)
        count++;
    return count;
}

/* Of an unrecorded block only the size is known, as malloc() has rounded it. */
static bool are_one_kind(const struct census_block *a, const struct census_block *b) {
    enum { GRAIN = 2 * WORD };
    if (a->node != UNRECORDED_NODE && b->node != UNRECORDED_NODE)
        return a->node == b->node || a->size_code == b->size_code;
    uint32_t larger = a->size_code > b->size_code ? a->size_code : b->size_code;
    return larger <= GRAIN + WORD || larger - (a->size_code + b->size_code - larger) < GRAIN;
}

/* A block that points to another of its kind is a link of a chain or a tree, which is one step. */
static uint32_t path_below(const struct census_block *from, const struct census_block *to) {
    static uint32_t last_parent, last_child;
    if (leader)
        return indirectly_lost;
    if (are_one_kind(from, to))
        return from->path;
    if (from->path != last_parent) {
        last_parent = last_child = from->path;
        if (count_pointer_steps(from->path) < MOST_POINTER_STEPS)
            last_child =
                graph_path((struct census_path){.parent = from->path, .text = pointer_text});
    }
    return last_child;
}

static __attribute__((noinline)) void reach(const struct words *words, const uintptr_t *word,
                                            struct census_block *block) {
    if (block->path) {
        if (leader && block != leader && block->path == directly_lost)
            block->path = indirectly_lost;
    } else if (words->block) {
        scan_hold(block, path_below(words->block, block));
    } else if (!words->skips_headers || *word == block->address ||
               *word + WORD < block->address + census_size(block)) {
        struct census_path root = words->root;
        root.offset += root.place ? (uintptr_t)word - words->root_start : 0;
        scan_hold(block, graph_path(root));
    }
}

__attribute__((no_sanitize("address"))) static void read_words(void *argument) {
    const struct words *words = argument;
    const uintptr_t lowest = graph.lowest, span = graph.span;
    const uintptr_t *word = (const uintptr_t *)((words->start + WORD - 1) / WORD * WORD);
    for (const uintptr_t *end = (const uintptr_t *)(words->end / WORD * WORD); word < end; word++) {
        struct census_block *block = *word - lowest < span ? graph_search(*word) : NULL;
        if (block)
            reach(words, word, block);
    }
}

struct page_read {
    void (*read)(uintptr_t start, uintptr_t end, void *context);
    uintptr_t start, end;
    void *context;
};

static void read_page(void *argument) {
    const struct page_read *page = argument;
    page->read(page->start, page->end, page->context);
}

static bool may_be_swapped(void) {
    struct sysinfo system;
    return sysinfo(&system) != 0 || system.freeswap != system.totalswap;
}

/* Page by page, so that one that is missing or was never touched costs nothing else. */
void scan_touched(uintptr_t start, uintptr_t end,
                  void (*read)(uintptr_t start, uintptr_t end, void *context), void *context) {
    const uintptr_t page = (uintptr_t)getpagesize();
    bool asks = end - start >= LARGE_BYTES && !may_be_swapped();
    for (uintptr_t first = start & -page; first < end; first += PAGES_AT_ONCE * page) {
        unsigned char resident[PAGES_AT_ONCE];
        size_t count = (end - first + page - 1) / page;
        count = count < PAGES_AT_ONCE ? count : PAGES_AT_ONCE;
        bool knows = asks && mincore((void *)first, count * page, resident) == 0;
        for (uintptr_t i = 0, at = first; i < count; i++, at += page)
            if (!knows || resident[i] & 1)
                guard_run(read_page,
                          &(struct page_read){read, at > start ? at : start,
                                              at + page < end ? at + page : end, context});
    }
}

static void read_part(uintptr_t start, uintptr_t end, void *context) {
    struct words *words = context;
    words->start = start;
    words->end = end;
    read_words(words);
}

static void read_pages(struct words words) {
    scan_touched(words.start, words.end, read_part, &words);
}

void scan_roots(uintptr_t start, uintptr_t end, struct census_path root) {
    read_pages((struct words){start, end, .root = root, .root_start = start});
}

void scan_allocator_roots(uintptr_t start, uintptr_t end, struct census_path root) {
    read_pages(
        (struct words){start, end, .root = root, .root_start = start, .skips_headers = true});
}

static void read_queue(void *unused) {
    enum { AHEAD = 8 };
    (void)unused;
    while (queue_start < queue_end) {
        if (queue_start + AHEAD < queue_end)
            __builtin_prefetch((const void *)graph.blocks[queue[queue_start + AHEAD]].address);
        const struct census_block *block = &graph.blocks[queue[queue_start++]];
        struct words words = {block->address, block->address + census_size(block), .block = block};
        if (census_size(block) < LARGE_BYTES)
            read_words(&words);
        else
            read_pages(words);
    }
}

void scan_drain(void) {
    while (!guard_run(read_queue, NULL))
        continue;
}

void scan_rest(const char *name, uint8_t flags) {
    directly_lost = graph_path((struct census_path){.text = graph_text(name), .flags = flags});
    indirectly_lost = graph_step(directly_lost, "*");
    for (struct census_block *block = graph.blocks; block < graph.blocks + graph.count; block++) {
        if (!block->path) {
            leader = block;
            scan_hold(block, directly_lost);
            scan_drain();
        }
    }
    leader = NULL;
}
