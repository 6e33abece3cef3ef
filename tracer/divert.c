#include "tracer/divert.h"

#include "tracer/allocators/functions.h"
#include "tracer/redirect.h"
#include "tracer/symbols.h"
#include "tracer/transport/channel.h"

#include <gnu/libc-version.h>
#include <string.h>

enum { MOST_EXPORTS = 256 };
#define OWN_PREFIX "tracekit_"

static struct allocator_hook hooks[MOST_EXPORTS + ALLOCATOR_HOOKS];
static size_t hook_count;

static atomic_int walks, forks; /* in progress */

/* Neither may wait for good, since each may have what the other needs. */
static void await_none(const atomic_int *count) {
    enum { MOST_NAPS = 1000, NAP_NS = 1000 * 1000 };
    atomic_uint nothing = 0;
    for (int naps = 0; *count > 0 && naps < MOST_NAPS; naps++)
        channel_wait(&nothing, 0, NAP_NS);
}

static void begin_fork(void) {
    int saved = errno;
    forks++;
    await_none(&walks);
    errno = saved;
}

static void end_fork(void) {
    forks--;
}

static void end_fork_in_child(void) {
    forks = walks = 0;
}

/* A child that is forked during a walk would have the loader's list locked for ever. */
void divert_each_binary(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument) {
    enum { MOST_TRIES = 10 };
    walks++;
    for (int tries = 0; forks > 0 && tries < MOST_TRIES; tries++) {
        walks--;
        await_none(&forks);
        walks++;
    }
    dl_iterate_phdr(visit, argument);
    walks--;
}

struct search {
    const char *name;
    void *address;
};

static int search_before_c_library(struct dl_phdr_info *image, size_t size, void *argument) {
    (void)size;
    struct search *search = argument;
    struct symbol_table table;
    if (range_has(loader_range(image), (uintptr_t)gnu_get_libc_version))
        return true;
    if (symbols_open(loader_range(image).start, &table))
        search->address = symbols_address(&table, search->name);
    return search->address != NULL;
}

/* dlsym() knows the C library's versions. But RTLD_NEXT passes over what comes before that, and
 * RTLD_DEFAULT may give the program's own stub, which would lead back here. */
static void *find_real(const char *name) {
    struct search search = {.name = name};
    divert_each_binary(search_before_c_library, &search);
    return search.address ? search.address : dlsym(RTLD_NEXT, name);
}

static void list_exports(const struct symbol_table *own) {
    for (size_t i = symbols_count(own); i-- > 0 && hook_count < MOST_EXPORTS;) {
        const symbol_entry *entry = &own->entries[i];
        const char *name = own->names + entry->st_name;
        if (entry->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(entry->st_info) != STT_FUNC ||
            strncmp(name, OWN_PREFIX, strlen(OWN_PREFIX)) == 0)
            continue;
        hooks[hook_count] = (struct allocator_hook){
            name, (void *)(own->image.dlpi_addr + entry->st_value), find_real(name)};
        hook_count += hooks[hook_count].real != NULL;
    }
}

bool divert_prepare(void) {
    struct symbol_table own;
    if (hook_count)
        return true;
    if (!symbols_open((uintptr_t)divert_prepare, &own) || find_real(OWN_PREFIX "v1_recording"))
        return false;
    pthread_atfork(begin_fork, end_fork, end_fork_in_child);
    next_fill(find_real);
    list_exports(&own);
    allocators_find(allocator_hooks, ALLOCATOR_HOOKS);
    for (size_t i = 0; i < ALLOCATOR_HOOKS; i++)
        if (allocator_hooks[i].real)
            hooks[hook_count++] = allocator_hooks[i];
    return true;
}

struct change {
    bool begins, is_done;
};

/* Only a slot that has the other value changes. So none does in a binary that is being relocated,
 * whose pages the loader is still to protect. A slot without a name is one of the loader's. */
static void *choose(const char *name, const void *bound, void *argument) {
    const struct change *change = argument;
    for (const struct allocator_hook *hook = hooks; hook < hooks + hook_count; hook++)
        if (bound == (change->begins ? hook->real : hook->replacement) &&
            (!name || strcmp(name, hook->name) == 0))
            return change->begins ? hook->replacement : hook->real;
    return NULL;
}

static int change_slots(struct dl_phdr_info *image, size_t size, void *argument) {
    (void)size;
    struct change *change = argument;
    struct address_range range = loader_range(image);
    if (range_has(range, _r_debug.r_brk))
        change->is_done &= redirect_sealed(image, choose, change);
    else if (!allocators_is_only_one(range.start))
        change->is_done &= redirect_imports(image, choose, change);
    return 0;
}

static bool change_all(bool begins) {
    struct change change = {begins, .is_done = true};
    for (const struct allocator_hook *hook = hooks; hook < hooks + hook_count; hook++)
        change.is_done &= (begins ? redirect_export : redirect_export_back)(hook->name, hook->real,
                                                                            hook->replacement);
    redirect_finish();
    /* This takes the loader's lock, and so waits for any dlopen() that has seen the old entries. */
    dladdr(hooks, &(Dl_info){0});
    divert_each_binary(change_slots, &change);
    return change.is_done;
}

bool divert_begin(void) {
    return change_all(true);
}

void divert_end(void) {
    change_all(false);
}
