/* Captures cut short at every byte, and with bytes changed, under the sanitizers. */
#include "aggregate/ingest.h"
#include "reader/detect.h"
#include "tests/support/unit.h"

struct counting_sink {
    struct event_sink sink;
    size_t count, site_count;
    struct event events[256];
};

static void count_events(struct event_sink *sink, size_t site_count) {
    struct counting_sink *counter = (struct counting_sink *)sink;
    for (const struct event *event = counter->events; sink->next && event < sink->next; event++) {
        bool has_site = event->kind == EVENT_ALLOCATE || event->kind == EVENT_TEMPORARY ||
                        event->kind == EVENT_SAMPLE;
        assert_true(!has_site || event->site < site_count);
        counter->count += event->kind == EVENT_TEMPORARY ? 2 : 1;
    }
    sink->next = counter->events;
    sink->end = counter->events + G_N_ELEMENTS(counter->events);
}

struct outcome {
    bool read;
    enum ending ending;
    size_t events;
};

static struct outcome decode(const char *bytes, size_t size) {
    const char *path = file_of(bytes, size);
    struct counting_sink counter = {.sink.flush = count_events};
    struct source_progress progress = {0};
    struct stream stream;
    struct capture capture;
    struct error err;
    capture_init(&capture);
    capture.sink = &counter.sink;
    assert_true(stream_open(&stream, path, &progress, &err));
    const struct format *format = format_detect(&stream, &err);
    struct outcome outcome = {.read = format && format_read(format, &stream, &capture, &err)};
    if (!outcome.read)
        assert_true(g_str_has_prefix(err.message, path));
    else if (capture.ending != ENDING_COMPLETE)
        assert_true(*facts_text(&capture.facts, FACT_ENDING_DETAIL));
    count_events(&counter.sink, capture.sites.count);
    outcome.ending = capture.ending;
    outcome.events = counter.count;
    capture_free(&capture);
    stream_close(&stream);
    return outcome;
}

/* Cuts at each of the first and last 1,500 bytes, and at every 13th between them. */
static void check_cuts(const char *name, bool bare) {
    enum { EDGE = 1500 };
    g_autoptr(GString) bytes = fixture(name, bare ? FIXTURE_TRIMMED : FIXTURE_AS_IT_IS);
    struct outcome whole = decode(bytes->str, bytes->len), before = {0};
    assert_true(whole.read && whole.events > 0);
    for (size_t size = 0; size < bytes->len;
         size += size < EDGE || size + EDGE > bytes->len ? 1 : 13) {
        struct outcome cut = decode(bytes->str, size);
        assert_true(cut.read || !before.read);
        assert_in_range(cut.events, before.events, whole.events);
        if (cut.read && cut.events + 1 < whole.events && cut.events > 0)
            assert_int_not_equal(cut.ending, ENDING_COMPLETE);
        before = cut;
    }
}

static const char *const layouts[] = {
    "memray/v06-plain.bin",     "memray/v07-plain.bin",          "memray/v10-aggregate.bin",
    "memray/v11-plain.bin",     "memray/v12-objects-native.bin", "memray/v13-objects-aggregate.bin",
    "memray/v13-plain-py39.bin"};

TEST(a_cut_capture_gives_a_growing_part_and_is_never_complete) {
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        check_cuts(layouts[i], true);
}

TEST(so_does_a_cut_compressed_one) {
    check_cuts("memray/v10-plain.bin", false);
}

static bool ingest(const char *bytes, size_t size, enum ending *ending) {
    struct ingest_options options = {.most_snapshots = 2, .temporary_threshold = 1};
    struct ingest_progress progress = {0};
    struct store store;
    struct error err;
    assert_true(store_create(&store, NULL, &err));
    bool ok = ingest_capture(file_of(bytes, size), &options, &progress, &store, &err);
    *ending = g_str_equal(facts_text(&store.facts, FACT_ENDING), "complete") ? ENDING_COMPLETE
                                                                             : ENDING_DAMAGED;
    store_close(&store);
    return ok;
}

TEST(every_cut_of_a_small_capture_ingests_as_incomplete) {
    g_autoptr(GString) bytes = fixture("memray/v11-forkchild.bin", FIXTURE_TRIMMED);
    enum ending ending;
    size_t readable = 0;
    for (size_t size = 0; size < bytes->len; size++) {
        readable += ingest(bytes->str, size, &ending);
        assert_int_not_equal(ending, ENDING_COMPLETE);
    }
    assert_true(readable > bytes->len / 2);
    assert_true(ingest(bytes->str, bytes->len, &ending));
    assert_int_equal(ending, ENDING_COMPLETE);
}

TEST(changed_bytes_are_noticed_or_harmless) {
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_autoptr(GString) clean = fixture(layouts[i], FIXTURE_TRIMMED);
        int noticed = 0;
        for (int round = 0; round < 60; round++) {
            g_autoptr(GString) bytes = g_string_new_len(clean->str, (gssize)clean->len);
            for (int change = 0; change < 4; change++)
                bytes->str[g_rand_int_range(random, 0, (int)bytes->len)] = (char)g_rand_int(random);
            enum ending ending;
            noticed += !ingest(bytes->str, bytes->len, &ending) || ending != ENDING_COMPLETE;
        }
        assert_true(noticed > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_capture_gives_a_growing_part_and_is_never_complete),
        cmocka_unit_test(so_does_a_cut_compressed_one),
        cmocka_unit_test(every_cut_of_a_small_capture_ingests_as_incomplete),
        cmocka_unit_test(changed_bytes_are_noticed_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
