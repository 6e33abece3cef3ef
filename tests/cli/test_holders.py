"""Censuses as they are read: the metric `held`, the command `holders` and the views."""

import gzip
import json
import os
import sqlite3
import struct

from tests.cli.test_record_format import (
    CODE_NODE, END, GAP, MAGIC, PROGRAM, RUN, SNAPSHOT, THREAD, capture, record,
)
from tests.support.case import FIXTURES, Case
from tests.support.recording import RecordingCase, build

BLOCK, PYTHON, PYTHON_CODE, CENSUS, REFERENCE, HELD = 12, 71, 72, 73, 74, 75
AT_EXIT, TELLS_LOST = 1, 2
SKIPPED, FAILED = 13, 14  # gaps
SECOND = 10**9
HANDLE, IMPORTED = 1, 3  # nodes
NODES = (
    record(PYTHON, 0x030C00F0, 1, b"pymalloc")
    + record(PYTHON_CODE, 40, b"handle", b"/srv/service.py")
    + record(PYTHON_CODE, 9, b"_find_and_load", b"<frozen importlib._bootstrap>")
    + record(PYTHON_CODE, 1, b"<module>", b"/usr/lib/python3.12/enum.py")
    + record(CODE_NODE, 0, 0, 0, 1, 0)
    + record(CODE_NODE, 1, 0, 0, 2, 0)
    + record(CODE_NODE, 2, 0, 0, 3, 0)
    + record(THREAD, 42)
)
PLAIN_TEXT = {"env": {**os.environ, "LC_ALL": "C.UTF-8"}}


def census(seconds, rows, flags=TELLS_LOST):
    """`rows` is {"service>.AUDIT": size}, or with (size, count, type, node) for a size."""
    numbers, steps, held = {(): 0}, b"", b""
    for text, row in rows.items():
        path = tuple(text.split(">"))
        for end in range(1, len(path) + 1):
            if path[:end] not in numbers:
                numbers[path[:end]] = len(numbers)
                is_lost = int(path[0] == "(lost)")
                steps += record(REFERENCE, numbers[path[:end - 1]], is_lost, path[end - 1].encode())
        size, count, kind, node = row if isinstance(row, tuple) else (row, 1, b"", HANDLE)
        held += record(HELD, numbers[path], node, size, count, kind)
    return record(CENSUS, int(seconds * SECOND), flags, 1000, len(rows)) + steps + held


def run_of(*censuses, seconds=5):
    """The censuses are all recorded after the last snapshot, long after they were taken."""
    blocks = b"".join(
        record(BLOCK, 100_000, HANDLE, 0) + record(SNAPSHOT, tenth * SECOND // 10, 0)
        for tenth in range(5, seconds * 10, 5)
    )
    return capture(NODES, blocks, *censuses, record(END, seconds * SECOND, 0, 0, b""))


def service_rows(items):
    return {
        "service>.AUDIT": (56 + 8 * items, 1, b"list", HANDLE),
        "service>.AUDIT>[*]": (1000 * items, items, b"str", HANDLE),
        "service>.TABLE": (5_000_000, 1, b"bytes", HANDLE),
        "enum>.Flag": (9_000_000, 700, b"type", IMPORTED),
        "(lost)": 300,
    }


def service(at_exit=400):
    early = [census(second, service_rows(100 * second)) for second in (1, 2, 3)]
    return run_of(*early, census(4.9, service_rows(at_exit), AT_EXIT | TELLS_LOST))


def series(*sizes):
    last = len(sizes)
    return run_of(
        *(census(at, {"g": size}) for at, size in enumerate(sizes, 1)), seconds=last + 1
    )


def of_process(content, pid):
    start = MAGIC + struct.pack("<I", 2)
    return content.replace(
        start + record(RUN, 1, 42, 0, 0, 0), start + record(RUN, 1, pid, 42, 0, 0)
    )


class Metric(Case):
    def audit(self, *words):
        return self.stacks("--metric", "held", *words).get("service>.AUDIT>[*]", 0)

    def test_the_whole_run_is_the_last_census_in_frames_of_references(self):
        self.write(service())
        rows = self.export("--metric", "held")
        kinds = {frame["kind"] for frames, _, _ in rows for frame in frames}
        self.assertEqual(kinds, {"reference"})
        self.assertEqual((self.audit(), sum(row[2] for row in rows)), (400_000, 1103))

    def test_a_census_counts_from_its_own_time_also_after_thinning(self):
        self.write(service())
        for thinning in [], ["--max-memory-records", "5"]:
            found = [self.audit("--to", end, *thinning) for end in ("1.2", "2.2", "4.2")]
            self.assertEqual(found, [100_000, 200_000, 300_000])

    def test_censuses_change_no_other_report(self):
        commands = [
            ["peak", "--json", "--each", "thread"], ["summary"],
            ["stats"], ["summary", "--allocator", "malloc"],
            ["transform", "csv", "-o", "-"], ["transform", "pprof", "-o", "-"],
            ["leaks", "--focus", "AUDIT", "--fail-on-growth", "1", "--allow-incomplete", "--json"],
        ]
        found = []
        for content in run_of(), run_of(census(1, {"service>.AUDIT": 70, "/etc/x.py": 5})):
            self.write(content)
            found.append([self.run_tool(*words, raw=True).stdout for words in commands[:-1]])
            found[-1].append(self.json(*commands[-1])["gates"])
            found[-1].append(self.json("leaks", "--all", "--json")["sites"])
        self.assertEqual(*found)

    def test_flat_reports_tell_the_items_of_two_lists_apart(self):
        self.write(run_of(census(1, {"a>[*]": 70, "b>[*]": 5, "g>*>*": 1})))
        self.write(run_of(census(1, {"a>[*]": 70, "b>[*]": 1})), "old.bin")
        summary = self.run_tool("summary", "--metric", "held", "out.bin", **PLAIN_TEXT).stdout
        self.assertRegex(summary, r"PATH\n(?s:.*)70 B .* a\[\*\]\n(?s:.*) g → \* → \*\n")
        diff = self.run_tool("diff", "--metric", "held", "old.bin", "out.bin").stdout
        self.assertRegex(diff, r"\+4 B +1 B +5 B .* b\[\*\]\n")
        pprof = self.run_tool("transform", "pprof", "--metric=held", "out.bin", "-o-", raw=True)
        self.assertEqual(self.stacks("-", input=pprof.stdout)["b>b[*]"], 5)
        self.assertNotIn(b"peak_space", gzip.decompress(pprof.stdout))

    def test_before_the_first_census_nothing_is_known(self):
        self.write(service())
        self.write(of_process(run_of(), 43), "out.bin.43")
        for words in ["--to", "0.2"], ["--workers", "--process", "43"]:
            self.assertIn("no census was taken", self.refused("tree", "--metric=held", *words))

    def test_the_tree_and_the_exports_have_the_paths(self):
        self.write(run_of(census(1, {"a>[*]": 70, "b>[*]": 5})))
        self.assertRegex(self.run_tool("tree", "--metric=held").stdout, r"70 B .* a\[\*\]\n")
        folded, speedscope = (
            self.run_tool("transform", name, "--metric=held", "-o-").stdout
            for name in ("folded", "speedscope")
        )
        self.assertEqual(folded, "a;[*] 70\nb;[*] 5\n")
        speedscope = json.loads(speedscope)
        frames, memory = speedscope["shared"]["frames"], speedscope["profiles"][0]
        stacks = [[frames[i]["name"] for i in sample] for sample in memory["samples"]]
        self.assertEqual((stacks, memory["weights"]), ([["a", "a[*]"], ["b", "b[*]"]], [70, 5]))

    def test_stats_ranks_paths_and_no_modules(self):
        self.write(service())
        stats = self.run_tool("stats", "--metric=held").stdout
        self.assertIn("service.AUDIT[*]", stats)
        self.assertNotIn("Top modules", stats)

    def test_filters_take_a_step_a_path_or_a_pattern(self):
        self.write(run_of(census(1, {"a>.b>[*]>.c": 1, "a>.b": 2, "d>.b>{*}": 4, "g>*>*": 8})))
        for pattern, size in [
            (r"^\.b$", 7), ("a.b", 3), ("a.b[*]", 1), ("d.b{*}", 4), ("g → * → *", 8),
            (r"^[ad]\.b.", 5), ("a.c", 0),
        ]:
            with self.subTest(pattern):
                for flag, left in ("--focus", size), ("--ignore", 15 - size):
                    found = self.stacks("--metric=held", flag, pattern, **PLAIN_TEXT)
                    self.assertEqual(sum(found.values()), left)
        self.assertEqual(self.stacks("--metric=held", "--hide", "a.b[*]")["a>.b"], 3)

    def test_a_native_root_is_demangled(self):
        self.write(run_of(census(1, {"_ZN3app8sessionsE>*": 70})))
        self.assertEqual(self.stacks("--metric", "held"), {"app::sessions>*": 70})

    def test_a_very_long_path_ends_at_its_256th_step(self):
        self.write(run_of(census(1, {"g" + ">*" * 300: 70})))
        self.assertEqual(self.stacks("--metric", "held"), {"g" + ">*" * 255: 70})

    def test_a_path_has_no_thread(self):
        self.write(service())
        self.assertIn("no thread", self.refused("tree", "--metric", "held", "--thread", "42"))


class Reading(Case):
    def test_the_fixture_is_the_service(self):
        self.assertEqual((FIXTURES / "tracer/census.bin").read_bytes(), service())

    def test_a_census_that_the_file_ends_in_is_dropped_whole(self):
        last = record(HELD, 2, HANDLE, 9, 1, b"")
        cut = census(2, {"g": 8, "h": 9}).removesuffix(last)
        self.write(capture(NODES, census(1, {"g": 7}), cut))
        self.assertEqual(self.stacks("--metric", "held"), {"g": 7})

    def test_an_exec_numbers_nodes_anew_and_growth_starts_again(self):
        other = record(PYTHON_CODE, 7, b"second", b"b.py") + record(CODE_NODE, 0, 0, 0, 1, 0)
        exec_ = record(PROGRAM, b"next\0") + other
        self.write(run_of(census(1, {"g": 1}), exec_, census(2, {"g": 50}), census(3, {"g": 70})))
        holder = self.json("holders", "--json")["holders"][0]
        self.assertEqual(holder["growth_bytes"], 20)
        self.assertEqual(holder["allocated_at"][0]["function"], "second")

    def test_records_that_make_no_sense_are_named(self):
        opened = record(CENSUS, 2 * SECOND, 0, 0, 1)
        for bad, cause in [
            (record(HELD, 0, 0, 1, 1, b""), "outside any census"),
            (opened + record(HELD, 1, 0, 1, 1, b""), "reference 1 is not defined"),
            (opened + record(REFERENCE, 1, 0, b"g"), "reference 1 is not defined"),
            (opened + record(HELD, 0, 99, 1, 1, b""), "stack node 99 is not defined"),
            (opened + record(HELD, 0, 0, 1 << 60, 1, b""), "size or count is impossible"),
            (opened + opened, "lacks some of its rows"),
            (opened + record(PROGRAM, b"next\0"), "lacks some of its rows"),
            (census(0.5, {}), "time is impossible"),
            (record(CENSUS, SECOND, 0, 0, 1 << 40), "limit of 33,554,432 rows"),
        ]:
            with self.subTest(cause):
                self.write(run_of(census(1, {"g": 7}), bad))
                report = self.json("holders", "--json", status=3)
                self.assertIn(cause, report["warnings"][0])
                self.assertEqual(report["total"]["value"], 7)


class Stores(Case):
    def setUp(self):
        super().setUp()
        self.write(service())
        self.write(of_process(service(at_exit=600), 43), "out.bin.43")
        self.run_tool("ingest", "--workers", "out.bin", "-o", "run.tkdb")

    def test_a_store_of_several_processes_gives_what_their_captures_do(self):
        report = self.json("holders", "--json", "run.tkdb")
        self.assertEqual(report, self.json("holders", "--json", "--workers", "out.bin"))
        types = report["holders"][2]["types"]
        self.assertEqual(types, [{"name": "str", "bytes": 10**6, "count": 1000}])
        one = self.json("holders", "--json", "--process", "43", "run.tkdb")["holders"][2]
        self.assertEqual((one["bytes"], one["allocated_at"][0]["line"]), (600_000, 40))

    def test_the_views_have_each_row_with_its_path_and_its_stack(self):
        query = (
            "SELECT process, path, type, holders.bytes, stack, lost_bytes FROM holders"
            " JOIN censuses USING (census) WHERE at_exit AND path LIKE '%]' ORDER BY 1"
        )
        self.assertEqual(
            [list(row.values()) for row in self.json("sql", "--json", query, "run.tkdb")],
            [[i, "service.AUDIT[*]", "str", size, "handle", 300]
             for i, size in enumerate([400_000, 600_000])],
        )

    def test_a_row_that_was_altered_is_refused(self):
        whole = (self.folder / "run.tkdb").read_bytes()
        for change in "site_id = 9999", "stack_id = 9999", "bytes = -1", "count = 1 << 62":
            database = sqlite3.connect(self.write(whole, "bad.tkdb"), isolation_level=None)
            database.execute(f"UPDATE holding SET {change}")
            database.close()
            self.assertIn("bad.tkdb", self.refused("holders", "bad.tkdb"))


class Holders(Case):
    def text(self, *words):
        return self.run_tool("holders", *words, **PLAIN_TEXT).stdout

    def test_what_grows_is_first_and_start_up_is_folded(self):
        self.write(service())
        self.assertEqual(self.text().splitlines()[3:9], [
            "     HELD    GROWTH   BLOCKS  PATH",
            "   5.4 MB +302.4 kB ▲    402  service",
            " 400.0 kB +300.0 kB ▲    400    .AUDIT[*]  400 str from service.py:40",
            "   5.0 MB                  1    .TABLE  1 bytes from service.py:40",
            "    300 B                  1  (lost)  from service.py:40",
            "   9.0 MB                700  (Python's start-up and imports)",
        ])
        self.assertIn("enum.Flag", self.text("--all"))

    def test_a_leak_that_was_cleared_before_exit_is_still_shown(self):
        self.write(service(at_exit=0))
        self.assertRegex(self.text(), r"(?s)let go of memory.*300 str")
        self.assertNotIn("▲", self.text("--last"))

    def test_imports_do_not_rise_and_growth_counts_from_their_end(self):
        def rows(second):
            return {"enum": (min(second, 2) * 10**6, 1, b"", IMPORTED), "app": second * 10**5}

        for seconds, growth in ((1, 2), 10**5), ((1, 2, 3, 4), 2 * 10**5):
            self.write(run_of(*(census(second, rows(second)) for second in seconds)))
            app, enum = self.json("holders", "--json")["holders"]
            self.assertEqual((app["path"], app["growth_bytes"]), ("app", growth))
            self.assertEqual((enum["rising"], enum["start_up"]), (False, True))

    def test_a_little_work_in_progress_that_ends_is_no_clean_up(self):
        for work, is_cleared in (90_000, False), (110_000, True):
            early = [census(at, {"g": at * 10**6, "work": at * work}) for at in (1, 2, 3)]
            self.write(run_of(*early, census(4, {"g": 4 * 10**6}, AT_EXIT)))
            process = self.json("holders", "--json")["processes"][0]
            self.assertEqual(process["cleared_before_exit"], is_cleared)

    def test_one_early_rise_does_not_hide_what_grew_after_it(self):
        for at_exit, is_cleared in (5 * 10**6, False), (10**6, True):
            early = census(1, {"g": 1}), census(2, {"g": 1, "table": 10**6})
            self.write(run_of(*early, census(4, {"g": at_exit}, AT_EXIT)))
            process = self.json("holders", "--json")["processes"][0]
            self.assertEqual(process["cleared_before_exit"], is_cleared)

    def test_a_range_gives_the_growth_within_it(self):
        self.write(service())
        audit = self.json("holders", "--json", "--from", "2.7", "--to", "3.2")["holders"][2]
        self.assertEqual((audit["first_count"], audit["count"]), (200, 300))
        self.assertIn("no census was taken", self.refused("holders", "--to", "0.1"))

    def test_only_growth_that_goes_on_is_rising(self):
        for kilobytes, rising in [
            ((0, 6, 12, 17), True), ((0, 6, 12, 16), False), ((0, 100), True),
            ((0, 0, 0, 100), False), ((0, 50, 91, 100), True), ((0, 50, 92, 100), False),
            ((0, 110, 50, 100), True), ((0, 112, 50, 100), False), ((100,), False),
        ]:
            with self.subTest(kilobytes):
                self.write(series(*(1000 * size for size in kilobytes)))
                self.assertEqual(self.json("holders", "--json")["holders"][0]["rising"], rising)

    def test_one_census_gives_no_growth(self):
        self.write(series(5))
        self.assertIsNone(self.json("holders", "--json")["growth_bytes"])
        self.assertIn("growth is unknown", self.text())

    def test_with_no_census_it_says_why_and_how_to_get_one(self):
        self.write(run_of())
        self.assertRegex(self.refused("holders"), "turned off.*tracekit record")
        self.assertIn("not a trace of the heap", self.refused("holders", "-", input=b"a;b 1\n"))

    def test_censuses_that_were_skipped_or_failed_are_told(self):
        other = record(GAP, 7, 1, b"/srv/census.so was not seen")
        for kind, text in (SKIPPED, "2 censuses did not run"), (FAILED, "2 censuses failed"):
            gap = record(GAP, kind, 2, text.encode())
            self.write(run_of(other, gap))
            self.assertIn(f"it has no census: {text}", self.refused("holders"))
            self.write(run_of(census(1, {"g": 7}), gap))
            done = self.run_tool("holders")
            self.assertIn("7 B held at 1.0 s", done.stdout)
            self.assertIn(text, done.stderr)

    def test_a_selection_with_no_path_says_so(self):
        self.write(service())
        self.assertIn("No path matches the selection", self.text("--focus", "nowhere"))

    def test_info_lists_the_censuses(self):
        self.write(service())
        self.assertRegex(self.run_tool("info").stdout, r"Census 4 +at 4.9 s \(exit\): 14.4 MB")
        censuses = self.json("info", "--json")["processes"][0]["censuses"]
        self.assertEqual([each["seconds"] for each in censuses], [1, 2, 3, 4.9])


class Recorded(RecordingCase):
    def test_a_native_program_has_its_roots_and_lost_blocks(self):
        self.record("--", build("record_census.c"), "roots")
        paths = {each["path"]: each for each in self.json("holders", "--json", "--last")["holders"]}
        self.assertEqual(paths["table → *"]["bytes"], 60_000)
        self.assertEqual((paths["(lost)"]["bytes"], paths["(lost)"]["lost"]), (14_600, True))
        self.assertRegex(paths["sessions"]["allocated_at"][0]["file"], "record_census.c$")
