#include "tracer/census/maps.h"

#include <fcntl.h>
#include <string.h>

enum {
    MOST_TEXT_BYTES = 64 << 20,
    SHORTEST_LINE_BYTES = 32,
    SPARE_MAPPINGS = 1 << 16,
    MOST_GUARD_BYTES = 1 << 20,
    ARENA_BYTES = 64 << 20, /* what the C library reserves, and aligns, for each further heap */
};

static char *read_text(char *text) {
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : 1;
    for (; size > 0; text += size > 0 ? size : 0)
        size = read(fd, text, 1 << 16);
    close(fd);
    return size < 0 ? NULL : text;
}

/* A heap begins with its arena, the heap before it, and its size, which is at most what is mapped.
 */
static bool is_arena(uintptr_t start, uintptr_t end) {
    const uintptr_t *header = (const uintptr_t *)start;
    return start && start % ARENA_BYTES == 0 && header[0] && header[1] % ARENA_BYTES == 0 &&
           header[2] && header[2] <= header[3] && header[3] <= end - start;
}

/* A binary's zeroed variables, and a heap, may share their mapping with whatever follows. */
static struct mapping first_part(struct mapping mapping) {
    struct dl_phdr_info image;
    uintptr_t end = mapping.end;
    if (mapping.kind == MAPPING_MALLOC || mapping.kind == MAPPING_MAIN_STACK)
        return mapping;
    if (loader_find(mapping.start, &image)) {
        struct address_range range = loader_range(&image);
        mapping.kind = MAPPING_BINARY;
        mapping.bias = image.dlpi_addr;
        end = range.start + range.size;
    } else if (is_arena(mapping.start, end)) {
        mapping.kind = MAPPING_MALLOC;
        mapping.is_arena = true;
        end = mapping.start + ARENA_BYTES;
    }
    mapping.end = end > mapping.start && end < mapping.end ? end : mapping.end;
    return mapping;
}

static void add(struct mappings *all, size_t room, struct mapping mapping) {
    while (mapping.start < mapping.end && all->count < room) {
        struct mapping part = all->items[all->count++] = first_part(mapping);
        mapping = (struct mapping){.start = part.end, .end = mapping.end};
    }
}

const struct mapping *maps_find(const struct mappings *all, uintptr_t address) {
    const struct mapping *at = all->items;
    if (!all->count || address < at->start || address >= at[all->count - 1].end)
        return NULL;
    for (size_t count = all->count; count > 1; count -= count / 2)
        at += at[count / 2].start <= address ? count / 2 : 0;
    return address < at->end ? at : NULL;
}

struct mappings maps_read(void) {
    /* Shared, so that it is not among the mappings that count. */
    char *text = next.mmap(NULL, MOST_TEXT_BYTES, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    char *text_end = text == MAP_FAILED ? NULL : read_text(text);
    struct mappings all = {0};
    size_t room = text_end ? (size_t)(text_end - text) / SHORTEST_LINE_BYTES + SPARE_MAPPINGS : 0;
    all.items = room ? pages_new(room * sizeof *all.items) : NULL;
    const char *file = "";
    uintptr_t guard_end = 0;
    for (char *line = text, *line_end; all.items && (line_end = strchr(line, '\n'));
         line = line_end + 1) {
        *line_end = '\0';
        struct mapping mapping = {.start = strtoul(line, &line, 16)};
        mapping.end = strtoul(line + 1, &line, 16);
        const char *access = line + 1, *name = strpbrk(line, "/[");
        file = name && *name == '/' ? name : file;
        mapping.path = file;
        if (name && strcmp(name, "[heap]") == 0)
            mapping.kind = MAPPING_MALLOC;
        else if (name && strcmp(name, "[stack]") == 0)
            mapping.kind = MAPPING_MAIN_STACK;
        else if (mapping.start == guard_end)
            mapping.kind = MAPPING_GUARDED;
        bool is_device =
            name && strncmp(name, "/dev/", strlen("/dev/")) == 0 && !strstr(name, "/zero");
        if (access[0] == 'r' && access[1] == 'w' && access[3] == 'p' && !is_device)
            add(&all, room, mapping);
        if (access[0] == '-' && mapping.end - mapping.start <= MOST_GUARD_BYTES)
            guard_end = mapping.end;
    }
    return all;
}
