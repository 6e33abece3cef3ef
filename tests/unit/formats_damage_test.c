/* Profiles of the formats other than memray's, cut short and with bytes changed. */
#include "aggregate/ingest.h"
#include "reader/io/stream.h"
#include "store/packed.h"
#include "tests/support/unit.h"

struct outcome {
    bool read, complete;
    int64_t total; /* of the counts of every metric but those that frees make smaller */
};

/* The counts of every metric that only grows as more is read. */
static int64_t count_samples(struct store *store) {
    int64_t total = 0, last_metric = sql_int(&store->sql, "SELECT max(id) FROM metric");
    for (int64_t metric = METRIC_ID_ALLOCATED; metric <= last_metric; metric++) {
        struct unpacker rows;
        unpacker_open(&rows, &(struct packed_table){&store->sql, UINT32_MAX, 0},
                      (struct entry_key){ENTRY_TOTAL, metric, NO_EPOCH}, NO_EPOCH);
        while (unpacker_next(&rows))
            for (size_t i = 0; i < rows.entries.count; i++)
                total += rows.entries.items[i].amount.count;
        unpacker_close(&rows);
    }
    return total;
}

static struct outcome ingest(const char *bytes, size_t size) {
    struct ingest_options options = {.most_snapshots = 2, .temporary_threshold = 1};
    struct ingest_progress progress = {0};
    struct store store;
    struct error err;
    const char *path = file_of(bytes, size);
    assert_true(store_create(&store, NULL, &err));
    struct outcome outcome = {.read = ingest_capture(path, &options, &progress, &store, &err)};
    outcome.complete = g_str_equal(facts_text(&store.facts, FACT_ENDING), "complete");
    if (!outcome.read)
        assert_true(g_str_has_prefix(err.message, path));
    else if (!outcome.complete)
        assert_true(*facts_text(&store.facts, FACT_ENDING_DETAIL));
    outcome.total = outcome.read ? count_samples(&store) : 0;
    store_close(&store);
    return outcome;
}

static const char *const profiles[] = {"vmprof/cpython-native-lines-memory.prof.gz",
                                       "vmprof/v3-cpython27-memory.prof.gz",
                                       "vmprof/pypy-jit-native.prof.gz",
                                       "pprof/go-cpu.pb.gz",
                                       "pprof/ddtrace-1.17.pprof",
                                       "heaptrack/service.zst",
                                       "text/py-spy-native-subprocesses.folded.gz",
                                       "text/perf-dwarf-inline.perf.txt.gz"};

/* Text that is cut between lines is still whole text, so only the others can always tell. */
TEST(a_cut_profile_gives_a_part_or_a_reason) {
    for (size_t i = 0; i < G_N_ELEMENTS(profiles); i++) {
        g_autoptr(GString) bytes = fixture(profiles[i], FIXTURE_DECOMPRESSED);
        struct outcome whole = ingest(bytes->str, bytes->len);
        assert_true(whole.read && whole.total > 0 && whole.complete);
        for (size_t size = 0; size < bytes->len; size += size < 60 ? 3 : bytes->len / 30) {
            struct outcome cut = ingest(bytes->str, size);
            if (!cut.read || g_str_has_prefix(profiles[i], "text"))
                continue;
            assert_true(cut.total <= whole.total);
            if (cut.total < whole.total)
                assert_false(cut.complete);
        }
    }
}

TEST(changed_bytes_are_noticed_or_harmless) {
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (size_t i = 0; i < G_N_ELEMENTS(profiles); i++) {
        g_autoptr(GString) clean = fixture(profiles[i], FIXTURE_DECOMPRESSED);
        int noticed = 0;
        for (int round = 0; round < 30; round++) {
            g_autoptr(GString) bytes = g_string_new_len(clean->str, (gssize)clean->len);
            for (int change = 0; change <= round * 3; change++)
                bytes->str[g_rand_int_range(random, 0, (int)bytes->len)] = (char)g_rand_int(random);
            struct outcome outcome = ingest(bytes->str, bytes->len);
            noticed += !outcome.read || !outcome.complete;
        }
        assert_true(noticed > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_profile_gives_a_part_or_a_reason),
        cmocka_unit_test(changed_bytes_are_noticed_or_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
