"""Heap profiles of one process are one run; those of several add up."""

import math
import random

from tests.support.case import Case
from tests.support.profiles import message, pprof

GO = [("alloc_space", "bytes"), ("inuse_space", "bytes")]
MB = 10**6
PERIOD = 512 << 10
DDTRACE = [("alloc-space", "bytes"), ("heap-space", "bytes")]


class HeapSeries(Case):
    def dump(self, second, stacks, name=None, types=GO, program=b"/srv/app", build=b"5a1c",
             start=0x400000, vdso=0x7F0000, duration=0, period=0):
        """`stacks` is {stack: (allocated, in use)}."""
        content = pprof(types, [(stack, values, {}) for stack, values in stacks.items()])
        text = len({"", *sum(types, ()), *";".join(stacks).split(";")})
        content += message(
            (6, program), (6, build), (6, b"[vdso]"), (9, second * 10**9), (10, duration),
            (3, message((1, 1), (2, start), (5, text), (6, text + 1))),
            (3, message((1, 2), (2, vdso), (5, text + 2))),
            (6, b"bytes"), (11, message((2, text + 3))), (12, period),
        )
        return self.write(content, name or f"{len(list(self.folder.iterdir()))}.pb").name

    def left(self, *dumps):
        return self.json("leaks", "--json", *dumps)["leaked_bytes"]

    def test_the_latest_dump_counts_whatever_its_size_or_place(self):
        first = self.dump(1, {"a": (10, 10)})
        last = self.dump(3, {"b": (5, 5), "a": (90, 20)})
        dumps = first, last, self.dump(2, {"a": (80, 70)})
        self.assertEqual(self.left(*dumps), 25)
        self.assertEqual(self.stacks("--metric", "alloc_space", *dumps), {"a": 90, "b": 5})
        done = self.run_tool("summary", *dumps)
        self.assertIn("app, 3 dumps, 2.0 s, complete", done.stdout)
        self.assertEqual(self.stacks("--metric", "peak", *dumps), {"a": 70})

    def test_another_process_is_added(self):
        first, grown = self.dump(1, {"a": (10, 10), "b": (9, 0)}), {"a": (50, 20), "b": (9, 0)}
        self.assertEqual(self.left(first, self.dump(2, grown)), 20)
        for why, other in {
            "program": self.dump(2, grown, program=b"/srv/proxy"),
            "build": self.dump(2, grown, build=b"c40b"),
            "load address": self.dump(2, grown, start=0x550000),
            "vDSO": self.dump(2, grown, vdso=0x7E0000),
            "same moment": self.dump(1, grown),
            "no time": self.dump(0, grown),
            "changes over a time": self.dump(2, grown, duration=10**9),
            "a counter fell": self.dump(2, {"a": (50, 20), "b": (8, 0)}),
        }.items():
            with self.subTest(why):
                self.assertEqual(self.left(first, other), 30)

    def test_replicas_each_count_with_their_last_dump(self):
        dumps = [
            self.dump(1, {"a": (10, 1), "b": (1, 0)}),
            self.dump(2, {"a": (1, 0), "b": (10, 20)}),
            self.dump(3, {"a": (20, 300), "b": (2, 0)}),
            self.dump(4, {"a": (2, 0), "b": (20, 4000)}),
        ]
        self.assertEqual(self.left(*dumps), 4300)
        processes = self.json("leaks", "--json", *dumps)["processes"]
        self.assertEqual([each["leaked_bytes"] for each in processes], [300, 4000])
        self.assertIn("4 dumps of 2 processes", self.run_tool("summary", *dumps).stdout)

    def test_ddtraces_heap_is_replaced_and_its_allocations_add_up(self):
        dumps = [
            self.dump(second, {"a": values}, name, DDTRACE, duration=10**9)
            for second, name, values in
            [(1, "app.7.1", (50, 1)), (2, "app.7.2", (5, 20)), (3, "app.8.1", (1, 300))]
        ]
        self.assertEqual(self.left(*dumps), 320)
        self.assertEqual(self.stacks("--metric", "alloc-space", *dumps), {"a": 56})

    def series(self, curves, **options):
        """`curves` is {stack: what it has in use in each dump}. The dumps are a minute apart."""
        return [
            self.dump(60 * (1 + i), {stack: (10**9 * (1 + i), held[i])
                                     for stack, held in curves.items()}, **options)
            for i in range(len(next(iter(curves.values()))))
        ]

    def growing(self, *dumps):
        findings = self.json("leaks", "--json", *dumps)["findings"]
        return sorted(finding["allocated_at"][0]["function"] for finding in findings)

    def test_a_series_has_verdicts_a_peak_and_ranges_in_any_order(self):
        dumps = self.series({
            "main;leak": [i * MB for i in range(12)],
            "main;cache": [int(40 * MB * (1 - 0.8**i)) for i in range(12)],
            "main;table": [9 * MB] * 12,
            "main;spike": [90 * MB * (i == 4) for i in range(12)],
        })
        random.Random(1).shuffle(dumps)
        report = self.json("leaks", "--json", *dumps)
        sites = {site["function"]: site for site in report["sites"]}
        self.assertEqual(
            {name: site["verdict"] for name, site in sites.items()},
            {"leak": "growing", "cache": "levelled", "table": "start-up", "spike": "spike"})
        self.assertAlmostEqual(sites["leak"]["bytes_per_second"], MB / 60, delta=100)
        self.run_tool("leaks", "--fail-on-growth", "1MB", *dumps, status=1)
        self.assertRegex(self.run_tool("peak", *dumps).stdout, r"Peak 126.6 MB at\s4m")
        between = "--snapshots", "3:5", "--focus", "leak", *dumps
        for metric, value in ("growth", 3), ("leaks", 3), ("inuse_space", 5), ("alloc_space", 3000):
            self.assertEqual(self.stacks("--metric", metric, *between), {"main>leak": value * MB})
        self.run_tool("ingest", "-o", "run.tkdb", *dumps)
        self.assertEqual(self.growing("run.tkdb"), ["leak"])
        self.run_tool("flamegraph", "-o", "page.html", *dumps)

    def test_a_fall_frees_the_newest_bytes(self):
        dumps = self.series({"a": [10, 30, 70, 25, 25]})
        self.assertEqual(self.stacks("--leaks", "--snapshots", "1:4", *dumps), {"a": 15})

    def test_too_few_dumps_cannot_pass_a_gate(self):
        dumps = self.series({"a": [i * MB for i in range(6)]})
        done = self.run_tool("leaks", "--fail-on-growth", "1MB", *dumps[:5], status=3)
        self.assertIn("under 6 dumps", done.stderr)
        self.assertEqual(self.growing(*dumps), ["a"])

    def test_a_lone_dump_adds_to_a_series_and_compares_with_one(self):
        dumps = self.series({"a": [10, 20]})
        lone = self.dump(1, {"a": (7, 7)}, program=b"/srv/proxy")
        self.assertEqual(self.left(lone, *dumps), 27)
        self.assertEqual(self.left("--baseline", lone, *dumps), 20)
        self.assertEqual(self.left("--baseline", dumps[0], "--baseline", dumps[1], lone), 7)

    def test_other_captures_stay_beside_a_series(self):
        dumps = self.series({"a": [10, 20]})
        self.write("main;work 3\n", "cpu.txt")
        self.assertEqual(self.stacks("--metric", "samples", "cpu.txt", *dumps), {"main>work": 3})

    def test_noise_raises_no_alarm_and_hides_no_leak(self):
        lot = random.Random(7)

        def sampled(mean, turnover, count, gain=0):
            """A pool of `mean` samples, of which a share is replaced between dumps."""
            held, curve = round(lot.gauss(mean, math.sqrt(mean))), []
            for i in range(count):
                held += sum(lot.random() < turnover / 4 for _ in range(4 * mean)) - sum(
                    lot.random() < turnover for _ in range(held))
                curve.append((held + gain * i) * PERIOD)
            return curve

        for count in 8, 35:
            curves = {f"pool{i}": sampled([3, 20, 80][i % 3], lot.choice([0.05, 0.3, 1]), count)
                      for i in range(150)}
            curves["leak"] = sampled(20, 0.3, count, gain=20)
            self.assertEqual(self.growing(*self.series(curves, period=PERIOD)), ["leak"])

    def test_what_is_in_flight_is_no_leak(self):
        lot = random.Random(3)
        curves = {f"f{i}": [lot.randrange(50 * MB) for _ in range(16)] for i in range(100)}
        self.assertEqual(self.growing(*self.series(curves)), [])

    def test_a_slow_leak_that_never_falls_is_believed(self):
        curves = {"a": [100 * MB + i * PERIOD for i in range(30)]}
        self.assertEqual(self.growing(*self.series(curves, period=PERIOD)), ["a"])
