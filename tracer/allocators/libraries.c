#include "tracer/allocators/libraries.h"

#include "tracer/redirect.h"
#include "tracer/symbols.h"

#include <gnu/libc-version.h>
#include <string.h>

enum { MOST_LIBRARIES = 4 };

static struct library {
    struct symbol_table symbols;
    struct address_range range;
    bool is_only_allocator; /* and not a library that does other work, with an allocator in it */
} libraries[MOST_LIBRARIES];
static size_t library_count;

struct binding {
    struct allocator_hook *hooks;
    size_t count;
    bool is_done;
};

static bool has_allocators_name(const char *name) {
    static const char *const starts[] = {"libjemalloc", "libtcmalloc", "libmimalloc"};
    for (size_t i = 0; name && i < sizeof starts / sizeof *starts; i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static int note_library(struct dl_phdr_info *image, size_t size, void *unused) {
    (void)size, (void)unused;
    struct library library = {.range = loader_range(image)};
    if (!symbols_open(library.range.start, &library.symbols))
        return 0;
    library.is_only_allocator = has_allocators_name(library.symbols.soname);
    if (library.is_only_allocator || (range_has(library.range, (uintptr_t)next.malloc) &&
                                      !range_has(library.range, (uintptr_t)gnu_get_libc_version) &&
                                      symbols_address(&library.symbols, "_Znwm")))
        libraries[library_count++] = library;
    return library_count == MOST_LIBRARIES;
}

static const struct library *library_at(uintptr_t address) {
    for (size_t i = 0; i < library_count; i++)
        if (range_has(libraries[i].range, address))
            return &libraries[i];
    return NULL;
}

bool allocators_have(uintptr_t address) {
    return library_at(address) != NULL;
}

bool allocators_are_present(void) {
    return library_count > 0;
}

bool allocators_came_late(void) {
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
        const char *slash = strrchr(map->l_name, '/');
        if (slash && has_allocators_name(slash + 1) && !allocators_have((uintptr_t)map->l_ld))
            return true;
    }
    return false;
}

void *allocators_symbol(const char *name) {
    void *address = NULL;
    for (size_t i = 0; !address && i < library_count; i++)
        address = symbols_address(&libraries[i].symbols, name);
    return address;
}

static const struct allocator_hook *find_hook(const struct binding *binding, const char *name) {
    for (size_t i = 0; i < binding->count; i++)
        if (binding->hooks[i].real && strcmp(binding->hooks[i].name, name) == 0)
            return &binding->hooks[i];
    return NULL;
}

struct search {
    const char *name;
    void *address;
};

static int find_unrecorded(struct dl_phdr_info *image, size_t size, void *argument) {
    (void)size;
    struct search *search = argument;
    struct address_range range = loader_range(image);
    struct symbol_table table;
    if (!range_has(range, (uintptr_t)find_unrecorded) && symbols_open(range.start, &table))
        search->address = symbols_address(&table, search->name);
    return search->address != NULL;
}

static bool is_memory_function(const char *name) {
#define IS(function) || strcmp(name, #function) == 0
    return strcmp(name, "mmap64") == 0 MEMORY_FUNCTIONS(IS);
}

/* An allocator's calls to itself, and for its pages, go where they would without the recorder. So
 * nothing counts twice, even when the recorder cannot be busy, as around a new handler. */
static void *choose_own(const char *name, const void *bound, void *binding) {
    (void)bound;
    struct search search = {.name = name};
    if (is_memory_function(name) || find_hook(binding, name))
        dl_iterate_phdr(find_unrecorded, &search);
    return search.address;
}

static void *choose_hook(const char *name, const void *bound, void *binding) {
    const struct allocator_hook *hook =
        allocators_have((uintptr_t)bound) ? find_hook(binding, name) : NULL;
    return hook && hook->real == bound ? hook->replacement : NULL;
}

bool allocators_is_only_one(uintptr_t address) {
    const struct library *library = library_at(address);
    return library && library->is_only_allocator;
}

static int bind_imports(struct dl_phdr_info *image, size_t size, void *argument) {
    (void)size;
    struct binding *binding = argument;
    if (!allocators_is_only_one(loader_range(image).start))
        binding->is_done &= redirect_imports(image, choose_hook, binding);
    return 0;
}

bool allocators_find(struct allocator_hook *hooks, size_t count) {
    dl_iterate_phdr(note_library, NULL);
    struct binding binding = {hooks, count, .is_done = true};
    for (size_t i = 0; i < count; i++)
        hooks[i].real = allocators_symbol(hooks[i].name);
    for (size_t i = 0; i < library_count; i++)
        if (libraries[i].is_only_allocator)
            binding.is_done &= redirect_imports(&libraries[i].symbols.image, choose_own, &binding);
    return binding.is_done;
}

bool allocators_bind(struct allocator_hook *hooks, size_t count) {
    struct binding binding = {hooks, count, .is_done = allocators_find(hooks, count)};
    if (library_count)
        dl_iterate_phdr(bind_imports, &binding);
    for (size_t i = 0; i < count; i++)
        if (hooks[i].real)
            binding.is_done &= redirect_export(hooks[i].name, hooks[i].real, hooks[i].replacement);
    redirect_finish();
    return binding.is_done;
}
