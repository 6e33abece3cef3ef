"""`summary`, `tree` and `stats`."""

import json
import os
import pty

from tests.support.case import Case
from tests.support.writer import MMAP, PYMALLOC, Capture

NUMPY = ("zeros", "/venv/lib/python3.11/site-packages/numpy/core/" + "deep/" * 20 + "numeric.py", 3)


class Reports(Case):
    def setUp(self):
        super().setUp()
        capture = Capture()
        capture.allocate("main>walk:2>walk:2>walk:3", 1000)
        capture.allocate("main>walk:3", 500, PYMALLOC)
        capture.allocate([("main", "app.py", 1), NUMPY], 4096, MMAP)
        capture.tick(rss=9000)
        capture.allocate("", 1)
        self.write(capture)

    def summary(self, *words):
        rows = self.json("summary", "--json", *words)["rows"]
        return [(row["function"], row["own"]["value"], row["total"]["value"]) for row in rows]

    def test_recursion_counts_once_in_totals(self):
        self.assertEqual(
            self.summary(),
            [
                ("main", 0, 5596),
                ("zeros", 4096, 4096),
                ("walk", 1500, 1500),
                ("(no Python stack)", 1, 1),
            ],
        )

    def test_rows_sort_and_group(self):
        self.assertEqual(self.summary("-s", 3, "-r", 1), [("zeros", 4096, 4096)])
        self.assertEqual(
            self.summary("--group-by", "package")[:2], [("app", 1500, 5596), ("numpy", 4096, 4096)]
        )
        self.assertIn(("walk", 0, 1000), self.summary("--group-by", "line"))

    def test_a_cut_tree_keeps_exact_totals(self):
        for flags in ([], ["--inverted"]):
            nodes = self.json("tree", "--json", "-b", 1, *flags)["nodes"]
            for node in [{"id": 0, "own": {"value": 0}, "total": {"value": 5597}}, *nodes]:
                below = sum(n["total"]["value"] for n in nodes if n["parent"] == node["id"])
                self.assertEqual(node["total"]["value"], node["own"]["value"] + below)
            self.assertEqual(nodes[0]["function"], "zeros" if flags else "main")

    def test_a_very_deep_stack_is_a_few_lines(self):
        capture = Capture()
        capture.allocate([("main", "app.py", 1)] + [("down", "app.py", 2)] * 30_000, 10)
        self.write(capture)
        self.assertIn("down  app.py:2  x30,000", self.run_tool("tree").stdout)
        self.assertEqual(self.summary()[0], ("down", 10, 10))

    def test_text_fits_by_shortening_paths_and_has_no_colour_in_a_pipe(self):
        for command in ("summary", "tree", "stats"):
            text = self.run_tool(command).stdout
            self.assertLessEqual(max(map(len, text.splitlines())), 80)
            self.assertRegex(text, r"zeros  \.\..*deep/numeric.py")
            self.assertNotIn("\x1b", text)

    def test_a_terminal_gets_colour_unless_told_otherwise(self):
        for no_colour in ("", "1"):
            ours, theirs = pty.openpty()
            env = dict(os.environ, TERM="xterm", NO_COLOR=no_colour)
            self.run_tool("summary", stdout=theirs, env=env)
            self.assertEqual(b"\x1b[" in os.read(ours, 4096), not no_colour)
            os.close(ours)
            os.close(theirs)

    def test_stats_writes_memrays_file_and_splits_the_heap(self):
        self.run_tool("stats", "--json")
        stats = json.loads((self.folder / "tracekit-stats-out.bin.json").read_text())
        self.assertEqual(
            (stats["total_num_allocations"], stats["total_bytes_allocated"]), (4, 5597)
        )
        self.assertEqual(
            stats["allocator_type_distribution"], {"MALLOC": 2, "MMAP": 1, "PYMALLOC_MALLOC": 1}
        )
        self.assertEqual(
            stats["top_allocations_by_count"][0], {"location": "walk:app.py:3", "count": 2}
        )
        self.assertEqual(stats["top_modules_by_allocation_size"][0]["module"], "numpy")
        self.assertEqual(
            stats["peak_bytes_by_allocator"], {"malloc": 1001, "mmap": 4096, "pymalloc": 500}
        )
        for row in stats["allocation_size_histogram"]:
            inside = [n for n in (1, 500, 1000, 4096) if row["min_bytes"] <= n <= row["max_bytes"]]
            self.assertEqual(row["count"], len(inside))
        self.assertEqual(stats["allocation_size_histogram"][-1]["max_bytes"], 4096)
        self.assertIn(
            "peaked at 9.0 kB, at 10 ms. RSS was then 3.4 kB above", self.run_tool("stats").stdout
        )

    def test_stats_of_an_aggregated_or_empty_capture_gives_what_there_is(self):
        self.fixture("memray/v12-aggregate.bin")
        self.assertIn("cannot give", self.run_tool("stats").stdout)
        self.assertIsNone(self.json("stats", "--json", "-o-")["total_num_allocations"])
        self.write(Capture())
        self.assertEqual(self.json("stats", "--json", "-o-")["allocation_size_histogram"], [])
