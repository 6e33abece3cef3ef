#include "aggregate/pass/mappings.h"

enum { CHUNK_REGIONS = 64, SCAN_STEP = 8 };

struct region {
    uint64_t start, end;
    uint32_t site, born;
    size_t *sharers; /* how many regions its mapping is in; NULL until it has been split */
};

/* Never empty. */
struct chunk {
    size_t count;
    struct region regions[CHUNK_REGIONS];
};

struct position {
    size_t chunk, index;
};

static void leave_mapping(const struct region *region) {
    if (region->sharers && --*region->sharers == 0)
        g_free(region->sharers);
}

void mappings_free(struct mappings *mappings) {
    for (size_t i = 0; i < mappings->chunks.count; i++) {
        struct chunk *chunk = mappings->chunks.items[i].chunk;
        for (size_t index = 0; index < chunk->count; index++)
            leave_mapping(&chunk->regions[index]);
        g_free(chunk);
    }
    array_free(&mappings->chunks);
}

/* Of the first region that ends after the address; past the last region, if none does. */
static struct position find(struct mappings *mappings, uint64_t address) {
    const struct chunk_entry *entries = mappings->chunks.items;
    struct position at = {mappings->last_chunk, 0};
    if (at.chunk >= mappings->chunks.count || entries[at.chunk].end <= address ||
        (at.chunk && entries[at.chunk - 1].end > address)) {
        at.chunk = 0;
        for (size_t left = mappings->chunks.count; left > 1; left -= left / 2)
            at.chunk += left / 2 & -(size_t)(entries[at.chunk + left / 2 - 1].end <= address);
        mappings->last_chunk = at.chunk;
    }
    /* Unlike a bisection's, these loads do not wait for each other, and no branch rests on them. */
    const struct chunk *chunk = entries[at.chunk].chunk;
    for (size_t i = SCAN_STEP - 1; i < chunk->count; i += SCAN_STEP)
        at.index += SCAN_STEP * (size_t)(chunk->regions[i].end <= address);
    for (size_t i = at.index, end = MIN(i + SCAN_STEP, chunk->count); i < end; i++)
        at.index += chunk->regions[i].end <= address;
    return at;
}

static void note_end(struct chunk_entry *entry) {
    entry->end = entry->chunk->regions[entry->chunk->count - 1].end;
}

static struct chunk_entry *add_chunk(struct mappings *mappings, size_t index) {
    array_push(&mappings->chunks, (struct chunk_entry){0});
    struct chunk_entry *entry = &mappings->chunks.items[index];
    memmove(entry + 1, entry, (mappings->chunks.count - 1 - index) * sizeof *entry);
    entry->chunk = memory_new(struct chunk, 1);
    return entry;
}

static void insert(struct mappings *mappings, struct region region) {
    struct position at =
        mappings->chunks.count ? find(mappings, region.start) : (struct position){0};
    struct chunk_entry *entry =
        mappings->chunks.count ? &mappings->chunks.items[at.chunk] : add_chunk(mappings, 0);
    struct chunk *chunk = entry->chunk;
    memmove(&chunk->regions[at.index + 1], &chunk->regions[at.index],
            (chunk->count++ - at.index) * sizeof region);
    chunk->regions[at.index] = region;
    if (chunk->count == CHUNK_REGIONS) {
        entry = add_chunk(mappings, at.chunk + 1);
        entry->chunk->count = chunk->count = CHUNK_REGIONS / 2;
        memcpy(entry->chunk->regions, &chunk->regions[chunk->count], chunk->count * sizeof region);
        note_end(entry - 1);
    }
    note_end(entry);
}

static void erase(struct mappings *mappings, struct position at) {
    struct chunk_entry *entry = &mappings->chunks.items[at.chunk];
    struct region *region = &entry->chunk->regions[at.index];
    leave_mapping(region);
    memmove(region, region + 1, (--entry->chunk->count - at.index) * sizeof *region);
    if (entry->chunk->count) {
        note_end(entry);
        return;
    }
    g_free(entry->chunk);
    memmove(entry, entry + 1, (--mappings->chunks.count - at.chunk) * sizeof *entry);
}

static uint64_t end_of(uint64_t address, uint64_t size) {
    return address + MIN(size, UINT64_MAX - address);
}

void mappings_add(struct mappings *mappings, uint64_t address, int64_t size, uint32_t site,
                  uint32_t born) {
    insert(mappings, (struct region){address, end_of(address, (uint64_t)size), site, born, NULL});
}

/* Takes the range out of the region at that position, which it overlaps. */
static struct mapping_part cut(struct mappings *mappings, struct position at, uint64_t start,
                               uint64_t end) {
    struct chunk_entry *entry = &mappings->chunks.items[at.chunk];
    struct region *region = &entry->chunk->regions[at.index], was = *region;
    bool keeps_head = start > was.start, keeps_tail = was.end > end;
    struct mapping_part part = {
        .site = was.site,
        .born = was.born,
        .address = MAX(was.start, start),
        .size = (int64_t)(MIN(was.end, end) - MAX(was.start, start)),
        .count_change = keeps_head + keeps_tail - 1,
        .is_last = !keeps_head && !keeps_tail && (!was.sharers || *was.sharers == 1),
    };
    if (keeps_head) {
        region->end = start;
        note_end(entry);
    } else if (keeps_tail) {
        region->start = end;
    } else {
        erase(mappings, at);
    }
    if (keeps_head && keeps_tail) {
        region->sharers = was.sharers ? was.sharers : g_memdup2(&(size_t){1}, sizeof(size_t));
        ++*region->sharers;
        insert(mappings, (struct region){end, was.end, was.site, was.born, region->sharers});
    }
    return part;
}

void mappings_remove(struct mappings *mappings, uint64_t address, uint64_t size,
                     mapping_visitor *visit, void *context) {
    for (uint64_t end = end_of(address, size); address < end && mappings->chunks.count;) {
        struct position at = find(mappings, address);
        const struct chunk *chunk = mappings->chunks.items[at.chunk].chunk;
        if (at.index == chunk->count || chunk->regions[at.index].start >= end)
            return;
        uint64_t next = chunk->regions[at.index].end;
        struct mapping_part part = cut(mappings, at, address, end);
        visit(context, &part);
        address = next;
    }
}
