"""`peak`: own lines, the heap against the RSS, and rows with their gates."""

import os

from tests.support import captures
from tests.support.case import Case
from tests.support.writer import MMAP, Capture

MB = 1_000_000
MIB = 1 << 20
START = 10 * MB


def begun(**options):
    capture = Capture(**options)
    capture.tick(rss=START)
    return capture


def idle(capture, rss, epochs=5):
    for _ in range(epochs):
        capture.tick(rss=rss)
    return capture


def brief_threads():
    """Between two snapshots, thread N holds N MB twice over, below the process's peak."""
    capture = begun()
    capture.free(capture.allocate("main>spike", 50 * MB))
    for number in 2, 3, 4:
        capture.thread(number, f"job{number}")
        blocks = [capture.allocate(f"job>{name}", number * MB) for name in ("read", "parse")]
        capture.allocate("job>keep", number)
        for block in blocks:
            capture.free(block)
    return idle(capture, START)


class Lines(Case):
    def setUp(self):
        super().setUp()
        captures.write_all(self.folder, large=False)

    def test_own_lines_come_largest_first_and_add_up_to_the_peak(self):
        report = self.json("peak", "--json")
        lines = report["lines"]
        self.assertEqual([line["function"] for line in lines[:3]], ["spike", "leak", "cache"])
        self.assertEqual(sum(line["bytes"] for line in lines), report["peak_bytes"])
        self.assertEqual(report["peak_bytes"], self.json("info", "--json")["peak_bytes"])
        self.assertEqual(max(report["curves"]["heap"]), report["peak_bytes"])
        self.assertEqual(max(report["curves"]["rss"]), 60 * MB)
        self.assertNotIn("rows", report)

    def test_a_line_has_its_source_its_caller_and_the_library_that_it_called(self):
        text = self.run_tool("peak").stdout
        self.assertRegex(text, r"leak  app.py:7 .*\n +statement_7\(\)\n"
                               r" +called from main \(app.py:2\); allocates in json \(dumps\)")
        self.assertNotIn("statement", self.run_tool("peak", "--no-source").stdout)

    def test_a_hidden_function_leaves_its_bytes_to_its_caller(self):
        first = self.json("peak", "--json", "--hide", "^spike$")["lines"][0]
        self.assertEqual((first["function"], first["line"], first["bytes"]), ("serve", 5, 8 * MB))

    def test_a_range_has_its_own_peak(self):
        report = self.json("peak", "--json", "--from", "400ms")
        self.assertEqual(report["lines"][0]["function"], "leak")
        self.assertGreater(report["seconds"], 0.4)

    def test_both_curves_are_drawn_in_ascii_where_the_locale_asks(self):
        text = self.run_tool("peak", env={**os.environ, "LC_ALL": "C"}).stdout
        self.assertRegex(text, r"\nheap +9.\d MB [_.=#-]{60}\n(.*\n)*RSS +60.0 MB [_.=#-]{60}\n")

    def test_empty_and_hostile_captures_give_a_plain_report(self):
        self.assertEqual(self.json("peak", "--json", "empty.bin", "--each", "thread")["rows"], [])
        self.assertNotIn("\x1b", self.run_tool("peak", "hostile.bin", "--each", "thread").stdout)

    def test_a_gate_passes_only_on_evidence(self):
        self.run_tool("peak", "--fail-on-peak", "10MB", "--fail-on-leaked", "2MB")
        self.run_tool("peak", "--fail-on-peak", "9MB", status=1)
        self.run_tool("peak", "--fail-on-leaked", "1MB", status=1)
        self.run_tool("peak", "killed.bin", "--fail-on-peak", "10MB", status=3)
        self.run_tool("peak", "empty.bin", "--each", "thread", "--fail-on-peak", "1MB", status=3)

    def test_other_metrics_and_profiles_without_a_peak_are_refused(self):
        self.assertIn("always goes by the peak", self.refused("peak", "--leaks"))
        self.write("main;work 3\n", "cpu.folded")
        self.assertIn("does not say what was held", self.refused("peak", "cpu.folded"))

    def test_untraced_arenas_are_pooled(self):
        capture = begun(traced=False)
        for name in "first", "second", "second":
            capture.allocate(f"main>{name}", MIB, MMAP)
        self.write(capture)
        line, = self.json("peak", "--json")["lines"]
        self.assertEqual((line["function"], line["caller"]["function"]),
                         ("(small objects)", "second"))


class Resident(Case):
    def causes(self, capture, *words):
        """Those that are over 5 MB, in MB."""
        self.write(capture)
        self.rss = self.json("peak", "--json", *words)["rss"]
        sizes = self.rss["causes"].items()
        return {name: round(size / MB) for name, size in sizes if size > 5 * MB}

    def rise_and_fall(self, rss_at_peak, rss_after, **kind):
        capture = begun()
        block = capture.allocate("main>load", 300 * MB, **kind)
        idle(capture, rss_at_peak)
        capture.unmap(block, 300 * MB) if kind else capture.free(block)
        return idle(capture, rss_after)

    def test_an_rss_that_stays_after_a_peak_was_kept_by_the_allocator(self):
        self.assertEqual(self.causes(self.rise_and_fall(310 * MB, 310 * MB)),
                         {"kept": 300, "at-start": 10})
        self.assertIn("300.0 MB is probably freed memory", self.rss["explanation"])
        self.assertNotIn("first snapshot", self.rss["explanation"])

    def test_an_rss_that_falls_with_the_heap_needs_no_explanation(self):
        self.assertEqual(self.causes(self.rise_and_fall(310 * MB, 12 * MB)), {})
        self.assertIn("stayed near the heap", self.rss["explanation"])

    def test_what_was_unmapped_is_not_called_kept(self):
        capture = self.rise_and_fall(310 * MB, 310 * MB, allocator=MMAP)
        self.assertEqual(self.causes(capture), {"at-start": 10, "unknown": 298})

    def test_a_peak_that_was_never_resident_is_not_called_kept(self):
        capture = idle(self.rise_and_fall(START, START), 310 * MB)
        self.assertEqual(self.causes(capture), {"at-start": 10, "unknown": 298})
        self.assertIn("cannot tell", self.rss["explanation"])

    def test_a_rise_with_nothing_freed_was_not_seen(self):
        self.assertEqual(self.causes(idle(begun(), 210 * MB)), {"at-start": 10, "unseen": 198})

    def test_a_heap_above_every_rss_was_never_touched(self):
        self.assertEqual(self.causes(self.rise_and_fall(START, START)), {"untouched": 290})

    def test_a_peak_between_two_samples_is_not_called_untouched(self):
        capture = begun()
        capture.free(capture.allocate("main>load", 300 * MB))
        self.assertEqual(self.causes(idle(capture, START)), {"brief-peak": 290})

    def test_a_block_made_just_before_the_end_is_not_called_untouched(self):
        capture = idle(begun(), START)
        capture.allocate("main>load", 300 * MB)
        self.assertEqual(self.causes(idle(capture, START, epochs=2)), {"brief-peak": 290})

    def test_small_blocks_explain_their_headers(self):
        capture = begun()
        for _ in range(1000):
            capture.allocate("main>node", 8)
        self.causes(idle(capture, 210 * MB))
        self.assertEqual(self.rss["causes"]["bookkeeping"], 1000 * (16 + 8) + 2 * MIB)

    def test_what_workers_began_with_is_shared(self):
        for pid in 2, 3:
            self.write(idle(Capture(pid=pid), 100 * MB), f"out.bin.{pid}")
        causes = self.causes(idle(begun(pid=1), START), "--workers")
        self.assertEqual(causes, {"other-processes": 200, "at-start": 10})

    def test_a_gap_is_far_from_32_mib_and_a_quarter_of_the_peak(self):
        for heap, gap in (0, 32 * MIB), (300 * MB, 100 * MB):
            for less in 0, 4:
                capture = Capture()
                capture.allocate("main", heap)
                self.assertEqual(bool(self.causes(idle(capture, heap + gap - less))), not less)


class Rows(Case):
    def rows(self, *words):
        rows = self.json("peak", "--json", *words)["rows"]
        return [(row["name"], row["peak_bytes"], row["leaked_bytes"]) for row in rows]

    def test_threads_between_two_snapshots_have_exact_peaks_also_in_a_kept_store(self):
        self.write(brief_threads())
        self.run_tool("ingest", "-o", "kept.tkdb")
        expected = [(f"0x{n} (job{n})", 2 * n * MB + n, n) for n in (4, 3, 2)]
        for name in "out.bin", "kept.tkdb":
            self.assertEqual(self.rows(name, "--each", "thread")[1:], expected)
            self.assertEqual(self.stacks(name, "--thread", "job3"),
                             {"job>read": 3 * MB, "job>parse": 3 * MB, "job>keep": 3})

    def test_gates_apply_to_each_row_and_name_those_that_fail(self):
        self.write(brief_threads())
        words = "peak", "--each", "thread", "--focus", "job"
        failures = self.run_tool(*words, "--fail-on-peak", "5MB", status=1).stderr.splitlines()
        self.assertEqual([line.split("the peak is ")[1] for line in failures],
                         ["8.0 MB in thread 0x4 (job4)", "6.0 MB in thread 0x3 (job3)"])
        gates = self.json(*words, "--json", "--fail-on-peak", "8000004", "--fail-on-leaked", "4")
        self.assertEqual([gate["row"] for gate in gates["gates"]], ["0x4 (job4)"] * 2)
        self.run_tool(*words, "--fail-on-leaked", "3", status=1)

    def test_a_row_that_may_have_been_above_the_limit_does_not_pass(self):
        capture = begun()
        capture.free(capture.allocate("other", 50 * MB))
        for block in [capture.allocate(f"job>{name}", 4 * MB) for name in ("read", "parse")]:
            capture.free(block)
        self.write(idle(capture, START))
        words = "peak", "--each", "process", "--focus", "job", "--fail-on-peak"
        done = self.run_tool(*words, "5MB", status=3)
        self.assertIn("(or up to 8.0 MB)", done.stdout)
        self.run_tool(*words, "8MB")

    def test_each_process_has_its_own_peak_within_the_range(self):
        self.write(captures.service(pid=1))
        self.write(captures.service(pid=2, leaks=False, start_ms=205), "out.bin.2")
        for words in [], ["--to", "450ms"]:
            for name, peak, _ in self.rows("--workers", "--each", "process", *words):
                alone = self.json("peak", "--json", "--workers", "--process", name, *words)
                self.assertEqual(peak, alone["peak_bytes"])
        self.assertIn("add --workers", self.json("peak", "--json")["doubt"])

    def test_an_unknown_label_is_refused_with_the_choices(self):
        self.write(brief_threads())
        self.assertIn("no such label; choose from process, thread",
                      self.refused("peak", "--each", "test"))
