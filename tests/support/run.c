#include "tests/support/run.h"

#include "aggregate/ingest.h"
#include "aggregate/pass/scope_peaks.h"
#include "base/quantity.h"
#include "store/convert.h"
#include "store/load.h"
#include "store/stored.h"
#include "tests/support/unit.h"

static void load(struct profile *profile, struct store *store) {
    struct error err;
    assert_true(store_commit(store, &err));
    profile_init(profile);
    assert_true(load_store(profile, "run", store, LOAD_WHOLE, &err));
    ticks_build(profile);
}

static void add_sites(struct capture *capture, size_t count, context_maker *make_context) {
    struct catalog *catalog = &capture->catalog;
    for (uint32_t i = (uint32_t)capture->sites.count; i < count; i++) {
        uint32_t frame = catalog_frame(
            catalog, (struct frame){.function = names_printf(&catalog->names, "f%u", i)});
        struct context context = make_context ? make_context(capture, i) : (struct context){0};
        capture_site(capture, (struct capture_site){
                                  .stack = stacks_push(&catalog->stacks, STACK_EMPTY, frame),
                                  .context = capture_context(capture, context)});
    }
}

void run_events(struct run *run, const struct tally_options *options, const struct event *events,
                size_t count) {
    run_in_contexts(run, options, events, count, NULL);
}

void run_in_contexts(struct run *run, const struct tally_options *options,
                     const struct event *events, size_t count, context_maker *make_context) {
    struct capture capture;
    capture_init(&capture);
    capture.traces_heap = true;
    add_sites(&capture, make_context ? 0 : RUN_SITES, NULL);
    struct scope_numbering numbering = {0};
    id_array scopes = {0};
    struct store store;
    struct error err;
    assert_true(store_create(&store, NULL, &err));
    struct tally *tally = tally_new(options, &store);
    int64_t time_ns = 0;
    for (size_t first = 0, size = 1; first < count; first += size++) { /* batches of every size */
        size = MIN(size, count - first);
        g_autofree struct event *batch = g_memdup2(events + first, size * sizeof *events);
        for (size_t i = 0; i < size; i++) {
            if (batch[i].kind == EVENT_SNAPSHOT)
                batch[i].time_ns = time_ns += 10 * NS_PER_MS;
            if (make_context &&
                (batch[i].kind == EVENT_ALLOCATE || batch[i].kind == EVENT_TEMPORARY))
                add_sites(&capture, batch[i].site + 1, make_context);
        }
        scope_numbering_describe(&numbering, &capture, &scopes);
        tally_add_scopes(tally, &scopes);
        tally_events(tally, batch, size, capture.sites.count);
    }
    table_free(&numbering.scopes);
    array_free(&scopes);
    tally_finish(tally, &capture);
    tally_free(tally);
    ingest_write_tables(&store, &capture);
    capture_free(&capture);
    struct profile packed;
    load(&packed, &store);
    assert_true(store_create_plain(&store, NULL, &err));
    assert_true(convert_profile(&packed, &store, &err));
    profile_free(&packed);
    load(&run->profile, &store);
    run->sql = &stored_of(run->profile.processes.items[0])->store->sql;
}
