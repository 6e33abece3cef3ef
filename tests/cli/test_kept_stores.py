"""A kept store gives what its captures give, and its views can be queried at any size."""

import contextlib
import sqlite3

from tests.cli.test_formats import ONE_OF_EACH
from tests.support.case import Case
from tests.support.writer import Capture


def worker(function, size, ticks=60):
    capture = Capture()
    capture.allocate("main>setup", 300_000)
    for _ in range(ticks):
        capture.allocate(f"main>{function}", size)
        capture.free(capture.allocate("main>spike", 500_000))
        brief = capture.allocate("main>brief", 64)
        capture.tick(100)
        capture.free(brief)
    return capture


def without_paths(report):
    if isinstance(report, list):
        return [without_paths(item) for item in report]
    if isinstance(report, dict):
        keys = [key for key in report if key != "file" or "line" in report]
        return {key: without_paths(report[key]) for key in keys}
    return report.replace("run.tkdb/", "") if isinstance(report, str) else report


class KeptCase(Case):
    def assert_same_reports(self, captures, *reports):
        for words in reports:
            with self.subTest(captures=captures, words=words):
                kept = self.json(*words.split(), "--json", "-o", "-", "run.tkdb")
                direct = self.json(*words.split(), "--json", "-o", "-", *captures)
                self.assertEqual(len(kept.pop("warnings")), len(direct.pop("warnings")))
                self.assertEqual(without_paths(kept), without_paths(direct))

    def rows(self, query, *inputs):
        return [tuple(row.values()) for row in self.json("sql", "--json", query, *inputs)]


class EveryFormat(KeptCase):
    def test_alone_and_together(self):
        for name, path in ONE_OF_EACH.items():
            self.fixture(path, name)
        for names in *([name] for name in ONE_OF_EACH), list(ONE_OF_EACH):
            self.run_tool("ingest", "-f", "-o", "run.tkdb", *names)
            self.assert_same_reports(names, "info", "stats", "tree")
            for (metric,) in self.rows("SELECT DISTINCT metric FROM totals", "run.tkdb"):
                words = ["--metric", metric, "--split-threads"]
                self.assertEqual(self.stacks("run.tkdb", *words), self.stacks(*names, *words))


class SeveralProcesses(KeptCase):
    def setUp(self):
        super().setUp()
        self.write(worker("calm", 1, ticks=40), "a")
        self.write(worker("leak", 20_000), "b")
        self.write(worker("leak", 10_000, ticks=50), "c")
        self.run_tool("ingest", "a", "b", "c", "-o", "run.tkdb")

    def test_reports_are_those_of_the_captures(self):
        self.assert_same_reports(
            "abc",
            "leaks --all --stacks",
            "summary --focus spike",
            "summary --leaks --from 1s --to 4.5s",
            "summary --metric growth --from 2s",
            "summary --metric temporary",
        )

    def test_a_capture_counts_once_before_or_after_a_store_that_has_it(self):
        for inputs, order in (["b", "run.tkdb"], "bac"), (["run.tkdb", "a", "c"], "abc"):
            for words in ["--leaks"], ["--leaks", "--from", "1s", "--to", "3s"]:
                self.assertEqual(self.stacks(*words, *inputs), self.stacks(*words, *order))
            self.assertEqual(self.rows("SELECT count(*) FROM processes", *inputs), [(3,)])

    def test_two_runs_that_wrote_the_same_bytes_both_stay(self):
        for name in "xy":
            self.write("main;work 5\n", name)
        self.run_tool("ingest", "x", "y", "-o", "both.tkdb")
        self.assertEqual(self.stacks("both.tkdb"), {"main>work": 10})

    def test_any_row_leads_to_its_process(self):
        def by_capture(total, source):
            query = f"SELECT capture, {total} FROM {source}"
            query += " JOIN processes USING (process) GROUP BY 1"
            self.assertEqual(self.rows(query, *"abc"), self.rows(query, "run.tkdb"))
            return dict(self.rows(query, "run.tkdb"))

        left = {"a": 300_040, "b": 1_500_000, "c": 800_000}
        self.assertEqual(by_capture("sum(bytes)", "leaks JOIN process_sites USING (site)"), left)
        changes = "changes JOIN process_epochs USING (epoch)"
        self.assertEqual(by_capture("sum(value)", changes), left)
        self.assertEqual(by_capture("sum(bytes)", "process_verdicts"), left)
        leaked = "sum(value) FILTER (WHERE name = 'leaked_bytes')"
        self.assertEqual(by_capture(leaked, "process_facts"), left)
        self.assertEqual(by_capture("sum(count)", "process_sizes"), {"a": 121, "b": 181, "c": 151})
        self.assertIn((64, 150), self.rows("SELECT * FROM sizes", "run.tkdb"))

    def test_an_epoch_is_one_process_s(self):
        query = "SELECT count(*), sum(s.process = e.process) FROM lifetimes"
        query += " JOIN process_sites s USING (site) JOIN process_epochs e ON epoch = born"
        self.assertEqual(self.rows(query, "run.tkdb"), [(303, 303)])

    def test_verdicts_are_those_of_the_leak_report(self):
        columns = "function", "file", "line", "verdict", "growth_bytes"
        for inputs in ["b"], ["run.tkdb"]:
            lines = self.json("leaks", "--json", "--all", *inputs)["sites"]
            rows = self.rows("SELECT * FROM verdicts", *inputs)
            self.assertEqual(rows, [tuple(line[key] for key in columns) for line in lines])
            self.assertEqual([row[0] for row in rows if row[3] == "growing"], ["leak"])


class Cost(Case):
    def instructions(self, sites, query):
        """How many SQLite runs, in tens."""
        path = self.folder / f"{sites}.tkdb"
        if not path.exists():
            capture = Capture()
            for _ in range(2):
                blocks = [capture.allocate(f"main>work{i}", i + 1) for i in range(sites)]
                capture.tick()
                for block in blocks[sites // 2:]:
                    capture.free(block)
            self.run_tool("ingest", self.write(capture), "-o", path)
        calls = []
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.execute("SELECT * FROM facts")
            db.set_progress_handler(lambda: calls.append(1), 10)
            self.assertTrue(db.execute(query).fetchall())
        return len(calls)

    def growth(self, query):
        return self.instructions(1000, query) / self.instructions(100, query)

    def test_joins_take_work_in_step_with_the_store(self):
        for query in (
            "SELECT file, sum(bytes) FROM leaks GROUP BY 1",
            "SELECT function, sum(bytes) FROM lifetimes JOIN sites USING (site) GROUP BY 1",
            "SELECT (SELECT sum(value) FROM changes WHERE site = sites.site) FROM sites",
            "SELECT * FROM peak JOIN leaks USING (site)",
        ):
            self.assertLess(self.growth(query), 12, query)

    def test_one_site_takes_the_same_work_in_any_store(self):
        for view in "site_frames", "totals", "leaks", "lifetimes", "changes", "rises":
            self.assertLess(self.growth(f"SELECT * FROM {view} WHERE site = 7"), 1.5, view)
        query = "SELECT * FROM site_frames JOIN leaks USING (site) WHERE bytes = 8"
        all_stacks = self.instructions(1000, "SELECT * FROM site_frames")
        self.assertLess(self.instructions(1000, query), all_stacks / 4)
