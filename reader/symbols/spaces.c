#include "reader/symbols/spaces.h"

#include <xxhash.h>

struct load {
    uint64_t bias, binary;
};

static size_t generation_end(const struct native *native, size_t generation) {
    return generation + 1 < native->generations.count ? native->generations.items[generation + 1]
                                                      : native->images.count;
}

/* A library that was rebuilt and loaded again has the same path, but is another binary. */
static uint64_t identity_of(const struct native *native, const struct native_image *image) {
    uint64_t hash = XXH3_64bits(image->path, strlen(image->path));
    if (image->build_id)
        hash += g_bytes_hash(image->build_id);
    return image->segment_count
               ? XXH3_64bits_withSeed(native->segments.items + image->first_segment,
                                      image->segment_count * sizeof *native->segments.items, hash)
               : hash;
}

static void find_binaries(struct spaces *spaces) {
    const struct native *native = spaces->native;
    TABLE(uint64_t) identities = {0};
    for (uint32_t i = 0; i < native->images.count; i++) {
        uint64_t identity = identity_of(native, &native->images.items[i]);
        spaces->binary_by_image[i] = table_intern(&identities, &identity);
        if (identities.count > spaces->binaries.count)
            array_push(&spaces->binaries, i);
    }
    table_free(&identities);
}

static void join_generations(struct spaces *spaces) {
    const struct native *native = spaces->native;
    TABLE(struct load) later = {0};
    uint32_t space = native_generation(native);
    for (uint32_t generation = space + 1; generation-- > 0;) {
        size_t first = native->generations.items[generation];
        size_t end = generation_end(native, generation);
        for (size_t i = first; i < end; i++) {
            struct load load = {native->images.items[i].bias, spaces->binary_by_image[i]};
            if (table_find(&later, &load) == TABLE_ABSENT)
                space = generation;
        }
        spaces->by_generation[generation] = space;
        if (space != generation)
            continue;
        table_clear(&later);
        for (size_t i = first; i < end; i++)
            array_push(&later,
                       (struct load){native->images.items[i].bias, spaces->binary_by_image[i]});
    }
    table_free(&later);
}

void spaces_init(struct spaces *spaces, const struct native *native) {
    *spaces = (struct spaces){.native = native,
                              .by_generation = memory_new(uint32_t, native->generations.count),
                              .binary_by_image = memory_new(uint32_t, native->images.count),
                              .current = UINT32_MAX};
    find_binaries(spaces);
    join_generations(spaces);
}

void spaces_free(struct spaces *spaces) {
    g_free(spaces->by_generation);
    g_free(spaces->binary_by_image);
    array_free(&spaces->binaries);
    array_free(&spaces->ranges);
}

static int compare_starts(const void *a, const void *b, void *unused) {
    (void)unused;
    return ORDER(((const struct loaded_range *)a)->start, ((const struct loaded_range *)b)->start);
}

static void enter_space(struct spaces *spaces, uint32_t space) {
    const struct native *native = spaces->native;
    spaces->current = space;
    spaces->ranges.count = 0;
    for (size_t i = native->generations.items[space]; i < generation_end(native, space); i++) {
        const struct native_image *image = &native->images.items[i];
        for (size_t j = 0; j < image->segment_count; j++) {
            struct native_segment segment = native->segments.items[image->first_segment + j];
            uint64_t start = image->bias + segment.address;
            array_push(&spaces->ranges,
                       (struct loaded_range){start, start + segment.size, image->bias,
                                             spaces->binary_by_image[i]});
        }
    }
    array_sort(&spaces->ranges, compare_starts, NULL);
}

struct place spaces_find(struct spaces *spaces, uint32_t space, uint64_t address) {
    if (space != spaces->current)
        enter_space(spaces, space);
    size_t low = 0, high = spaces->ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spaces->ranges.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || address >= spaces->ranges.items[low - 1].end)
        return (struct place){address, NO_BINARY};
    const struct loaded_range *range = &spaces->ranges.items[low - 1];
    return (struct place){address - range->bias, range->binary};
}
