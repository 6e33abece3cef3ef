#include "reader/symbols/binaries.h"

#include "base/names.h"
#include "base/table.h"
#include "reader/symbols/diagnose.h"
#include "reader/symbols/dwarf_names.h"
#include "reader/symbols/function_bounds.h"
#include "reader/symbols/locate.h"
#include "reader/symbols/module.h"
#include "reader/symbols/symbol_table.h"

#include <inttypes.h>
#include <pthread.h>

struct known_binary {
    pthread_mutex_t lock;
    TABLE(uint64_t) addresses;
    ARRAY(struct lookup) answers; /* by address */
    struct lookups kept; /* the scopes and strings of the answers; its items are the newest */
    struct debug_faults faults;

    bool is_open;
    struct module module;
    struct dwarf_index dwarf;
    struct symbol_table symbols;

    size_t users; /* under the lock of the whole set, as is all of a binary that has none */
};

struct binaries {
    pthread_mutex_t lock;
    GHashTable *by_file;
    GQueue idle; /* open and not in use, the longest unused first */
    size_t most_idle;
};

static void close_binary(struct known_binary *binary) {
    if (!binary->is_open)
        return;
    dwarf_index_free(&binary->dwarf);
    symbol_table_free(&binary->symbols);
    module_close(&binary->module);
    binary->is_open = false;
}

static void free_binary(void *data) {
    struct known_binary *binary = data;
    close_binary(binary);
    table_free(&binary->addresses);
    array_free(&binary->answers);
    array_free(&binary->kept.scopes);
    g_string_chunk_free(binary->kept.strings);
    debug_faults_free(&binary->faults);
    pthread_mutex_destroy(&binary->lock);
    g_free(binary);
}

struct binaries *binaries_new(size_t most_kept_open) {
    struct binaries *binaries = memory_new(struct binaries, 1);
    pthread_mutex_init(&binaries->lock, NULL);
    binaries->by_file = g_hash_table_new_full(names_hash, g_str_equal, g_free, free_binary);
    binaries->most_idle = most_kept_open;
    return binaries;
}

void binaries_free(struct binaries *binaries) {
    if (!binaries)
        return;
    g_queue_clear(&binaries->idle);
    g_hash_table_destroy(binaries->by_file);
    pthread_mutex_destroy(&binaries->lock);
    g_free(binaries);
}

static struct known_binary *acquire(struct binaries *binaries, const char *path) {
    g_autofree char *file = g_strdup_printf("%" PRId64 " %s", locate_modified_ns(path), path);
    pthread_mutex_lock(&binaries->lock);
    struct known_binary *binary = g_hash_table_lookup(binaries->by_file, file);
    if (!binary) {
        binary = memory_new(struct known_binary, 1);
        pthread_mutex_init(&binary->lock, NULL);
        binary->kept.strings = g_string_chunk_new(1 << 14);
        array_resize(&binary->kept.scopes, 1);
        g_hash_table_insert(binaries->by_file, g_steal_pointer(&file), binary);
    }
    binary->users++;
    g_queue_remove(&binaries->idle, binary);
    pthread_mutex_unlock(&binaries->lock);
    pthread_mutex_lock(&binary->lock);
    return binary;
}

/* Binaries without DWARF are closed first: they are the cheapest to open again. */
static struct known_binary *take_least_useful(GQueue *idle) {
    for (GList *link = idle->head; link; link = link->next) {
        struct known_binary *binary = link->data;
        if (!binary->module.dwarf) {
            g_queue_delete_link(idle, link);
            return binary;
        }
    }
    return g_queue_pop_head(idle);
}

static void release(struct binaries *binaries, struct known_binary *binary) {
    pthread_mutex_unlock(&binary->lock);
    pthread_mutex_lock(&binaries->lock);
    if (--binary->users == 0 && binary->is_open)
        g_queue_push_tail(&binaries->idle, binary);
    if (binaries->idle.length > binaries->most_idle)
        close_binary(take_least_useful(&binaries->idle));
    pthread_mutex_unlock(&binaries->lock);
}

static void read_answers(struct known_binary *binary, struct lookups *batch) {
    for (size_t i = 0; i < batch->count; i++)
        batch->items[i].fault = binary->module.fault;
    if (binary->module.dwarf)
        dwarf_names_find(&binary->dwarf, &binary->module, batch);
    bool unnamed = false;
    for (size_t i = 0; i < batch->count; i++)
        unnamed = unnamed || !batch->items[i].scope;
    if (binary->module.handle && unnamed) {
        symbol_table_find(&binary->symbols, binary->module.handle, batch);
        function_bounds_find(binary->module.handle, batch);
    }
}

static void learn_new_addresses(struct known_binary *binary, const char *path,
                                const struct symbol_options *options,
                                const struct lookups *wanted) {
    size_t known = binary->answers.count;
    for (size_t i = 0; i < wanted->count; i++)
        if (table_intern(&binary->addresses, &wanted->items[i].address) == binary->answers.count)
            array_push(&binary->answers, (struct lookup){.address = wanted->items[i].address});
    if (binary->answers.count == known)
        return;
    if (!binary->is_open) {
        module_open(&binary->module, path, options, &binary->faults);
        binary->module.fault = binary->module.handle ? diagnose_module(&binary->module) : NULL;
    }
    binary->is_open = true;
    binary->kept.items = binary->answers.items + known;
    binary->kept.count = binary->answers.count - known;
    read_answers(binary, &binary->kept);
}

/* Copies an answer with its scopes, since the binary's own move as other captures add to them. */
static void copy_answer(struct known_binary *binary, struct lookups *lookups,
                        struct lookup *lookup) {
    uint64_t address = lookup->address;
    uint32_t id = table_find(&binary->addresses, &address);
    *lookup = binary->answers.items[id];
    uint32_t at = lookup->scope;
    lookup->scope = at ? (uint32_t)lookups->scopes.count : 0;
    while (at) {
        struct scope scope = binary->kept.scopes.items[at];
        at = scope.outer;
        scope.outer = at ? (uint32_t)lookups->scopes.count + 1 : 0;
        array_push(&lookups->scopes, scope);
    }
}

void binaries_look_up(struct binaries *binaries, const char *path,
                      const struct symbol_options *options, struct lookups *lookups) {
    struct known_binary *binary = acquire(binaries, path);
    learn_new_addresses(binary, path, options, lookups);
    array_resize(&lookups->scopes, 1);
    for (size_t i = 0; i < lookups->count; i++)
        copy_answer(binary, lookups, &lookups->items[i]);
    release(binaries, binary);
}
