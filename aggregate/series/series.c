#include "aggregate/series/series.h"

#include "aggregate/series/chains.h"
#include "aggregate/series/join.h"
#include "store/load.h"
#include "store/stored.h"

bool series_is_in(const struct profile *profile) {
    for (size_t i = 0; i < profile->processes.count; i++)
        if (facts_int(profile->processes.items[i]->facts, FACT_DUMPS))
            return true;
    return false;
}

/* A run goes by the name of its last dump. */
static bool load_run(struct profile *profile, const struct profile *dumps,
                     const struct chain *chain, const struct ingest_options *options,
                     struct error *err) {
    struct store store = {0};
    bool ok = join_chain(dumps, chain, options, &store, err);
    if (ok && profile->processes.count)
        store_set_aside(&store);
    ok =
        ok && load_store(profile, array_last(&chain->dumps).process->file, &store, LOAD_WHOLE, err);
    store_close(&store);
    return ok;
}

/* Loads the profile anew from what `given` was loaded from, in the same order. */
static bool reload(struct profile *profile, const struct profile *given, const chain_array *chains,
                   const struct ingest_options *options, struct error *err) {
    g_autoptr(GHashTable) chain_by_dump = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) loaded = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < chains->count; i++) {
        for (size_t j = 0; j < chains->items[i].dumps.count; j++) {
            const struct process *dump = chains->items[i].dumps.items[j].process;
            g_hash_table_insert(chain_by_dump, (void *)dump, &chains->items[i]);
            load_pass_over(profile, dump->facts); /* it may share a store with other processes */
        }
    }
    bool ok = true;
    for (size_t i = 0; ok && i < given->processes.count; i++) {
        const struct process *process = given->processes.items[i];
        struct chain *chain = g_hash_table_lookup(chain_by_dump, process);
        struct store *store = stored_of(process)->store;
        if (chain && g_hash_table_add(loaded, chain))
            ok = load_run(profile, given, chain, options, err);
        else if (!chain && g_hash_table_add(loaded, store))
            ok = load_shared(profile, process->file, store, LOAD_WHOLE, err);
    }
    return ok && profile_check(given, err);
}

bool series_join(struct profile *profile, const struct ingest_options *options, bool always,
                 struct error *err) {
    if (!stored_of(profile->processes.items[0])->has_sites) /* a store that is only queried */
        return true;
    chain_array chains = chains_find(profile);
    bool is_needed = chains.count && (always || series_is_in(profile)), ok = true;
    for (size_t i = 0; i < chains.count; i++)
        is_needed = is_needed || chains.items[i].dumps.count > 1;
    if (is_needed) {
        struct profile given = *profile;
        profile_init(profile);
        ok = reload(profile, &given, &chains, options, err);
        profile_free(&given);
    }
    chains_free(&chains);
    return ok;
}
