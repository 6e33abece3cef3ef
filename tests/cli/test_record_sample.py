"""`record --sample`. The tolerances are five standard deviations or more."""

import collections
import gzip

from tests.cli import test_record_census, test_record_python_census
from tests.support.recording import build

ROUNDS = 20_000


class SampleCase(test_record_census.CensusCase):
    def run_case(self, name, *flags, period="4KiB", libraries=()):
        program = build("record_sample.c", "-fno-builtin", "-Wl,--no-as-needed", "-lm", *libraries)
        return self.record("--sample", period, *flags, "--", program, name)

    def amounts(self, *words):
        """{innermost function: (bytes, blocks)}"""
        sums = collections.defaultdict(lambda: (0, 0))
        for frames, value, count in self.export(*words):
            name = frames[-1]["function"] if frames else ""
            sums[name] = sums[name][0] + value, sums[name][1] + count
        return sums

    def assert_near(self, found, truth, share=0.2):
        self.assertAlmostEqual(found, truth, delta=truth * share)


class Totals(SampleCase):
    def test_bytes_and_counts_are_unbiased_at_every_size(self):
        self.run_case("sizes", "--no-census")
        found = self.amounts("--metric", "allocated")
        for name, size, count, share in (
            ("empty", 0, 200 * ROUNDS, 0.2), ("tiny", 24, 10 * ROUNDS, 0.2),
            ("near_period", 3000, ROUNDS, 0.05), ("aligned", 640, ROUNDS, 0.1),
            ("resized", 500, 2 * ROUNDS, 0.1), ("large", 50_000, ROUNDS, 0), ("mapped", 4096, 1, 0),
        ):
            with self.subTest(name):
                self.assert_near(found[name][0], size * count, share)
                self.assert_near(found[name][1], count, share)
        self.assertEqual(set(self.amounts("--leaks")) & set(found), {"mapped"})

    def test_threads_free_each_others_blocks_and_brief_ones_get_their_share(self):
        self.run_case("threads", "--no-census", period="1KiB")
        found = self.amounts("--metric", "allocated")
        self.assert_near(found["resized"][0], 8 * ROUNDS * 500, 0.05)
        self.assert_near(found["aligned"][0], 1000 * 640)
        self.assertFalse({"resized", "aligned"} & set(self.amounts("--leaks")))

    def test_children_of_one_parent_pick_differently(self):
        self.run_case("forks", "--follow-fork", "--no-census")
        records = [self.run_tool("parse", child).stdout for child in self.children()]
        picks = [text.count("size=3000 ") for text in records]
        self.assertEqual((len(picks), set(picks)), (30, {0, 1}))

    def test_bad_periods_are_refused(self):
        for words in (["0"], ["2GiB"], ["1MiB", "--cpu"]):
            self.assertIn("--sample", self.refused("record", "--sample", *words, "--", "true"))


class Holders(SampleCase):
    def test_paths_lead_through_blocks_that_were_not_picked(self):
        self.run_case("holds")
        held = self.censuses()[-1]
        for path in "orders>*", "worker_orders>*", "shelves>*":
            self.assert_near(held[path], ROUNDS * 200)
        self.assert_near(held["(lost)"] + held["(lost)>*"], ROUNDS * 100, 0.25)
        blocks = self.stacks("--leaks", "--allocator", "malloc")
        self.assertEqual(sum(held.values()), sum(blocks.values()))

    def test_with_another_allocator_too_but_nothing_is_called_lost(self):
        self.run_case("holds", libraries=["-ljemalloc"])
        held = self.censuses()[-1]
        for path in "orders>*", "shelves>*":
            self.assert_near(held[path], ROUNDS * 200)
        self.assertEqual([path for path in held if "(lost)" in path], [])


class Reports(SampleCase):
    def setUp(self):
        super().setUp()
        self.run_case("holds")

    def test_every_surface_says_that_the_figures_are_estimates(self):
        for words in (
            ["leaks"], ["peak"], ["summary"], ["tree"], ["stats"], ["holders"], ["info"],
            ["transform", "speedscope", "-o", "-"], ["transform", "gprof2dot", "-o", "-"],
        ):
            self.assertIn("estimate", self.run_tool(*words).stdout, words)
        for command in "leaks", "peak", "stats", "holders", "info":
            report = self.json(command, "--json", *["-o", "-"] * (command == "stats"))
            self.assertEqual((report["estimated"], report["sample_bytes"]), (True, 4096), command)
        self.assertIn("estimated", self.run_tool("transform", "folded", "-o", "-").stderr)
        pprof = self.run_tool("transform", "pprof", "-o", "-", raw=True).stdout
        self.assertIn(b"estimated", gzip.decompress(pprof))
        self.assertIn("freed at once", self.refused("summary", "--metric", "temporary"))

    def test_a_gate_judges_only_what_is_beyond_the_noise(self):
        peak = self.json("peak", "--json")["peak_bytes"]
        for limit, status in (peak // 2, 1), (peak - 5000, 3), (peak + 5000, 3), (peak * 2, 0):
            gate = self.json("leaks", "--json", "--fail-on-peak", limit, status=status)["gates"][0]
            self.assertEqual(gate["doubt_kind"], "sampled" if status == 3 else None)


class Python(test_record_python_census.PathsCase):
    SCRIPT = """
        class Order:
            def __init__(self, number):
                self.note = bytes(367)
        ORDERS = {}
        def keep():
            for i in range(50_000):
                ORDERS[i] = [Order(i)]
        def churn():
            for i in range(50_000):
                bytes(367), bytes(1967)
        keep()
        churn()
    """

    def test_objects_are_counted_once_and_have_their_paths(self):
        # From 16 KiB on, pymalloc's free() is not wrapped.
        for period in "16KiB", "4KiB":
            with self.subTest(period):
                self.run_script(self.SCRIPT, "--sample", period)
                allocated = "--metric", "allocated"
                self.assertAlmostEqual(self.total("churn", *allocated), 121.6e6, delta=10e6)
                self.assertLess(self.total("churn", "--leaks"), 300_000)
                self.assertLess(self.total("keep", *allocated, "--allocator", "mmap"), 1e6)
                held = self.censuses()[-1]
                self.assertAlmostEqual(held["app.ORDERS{*}[*].note", "bytes"], 20e6, delta=3e6)
                self.assertLess(sum(held[key] for key in held if "(lost)" in key[0]), 100_000)
