#include "tests/support/run.h"

#include "aggregate/ingest.h"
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

void run_events(struct run *run, const struct tally_options *options, const struct event *events,
                size_t count) {
    struct capture capture;
    capture_init(&capture);
    capture.traces_heap = true;
    for (int i = 0; i < RUN_SITES; i++) {
        struct catalog *catalog = &capture.catalog;
        uint32_t frame = catalog_frame(
            catalog, (struct frame){.function = names_printf(&catalog->names, "f%d", i)});
        capture_site(&capture, (struct capture_site){
                                   .stack = stacks_push(&catalog->stacks, STACK_EMPTY, frame),
                                   .context = capture_context(&capture, (struct context){0})});
    }
    struct store store;
    struct error err;
    assert_true(store_create(&store, NULL, &err));
    struct tally *tally = tally_new(options, &store);
    int64_t time_ns = 0;
    for (size_t first = 0, size = 1; first < count; first += size++) { /* batches of every size */
        size = MIN(size, count - first);
        g_autofree struct event *batch = g_memdup2(events + first, size * sizeof *events);
        for (size_t i = 0; i < size; i++)
            if (batch[i].kind == EVENT_SNAPSHOT)
                batch[i].time_ns = time_ns += 10 * NS_PER_MS;
        tally_events(tally, batch, size, RUN_SITES);
    }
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
