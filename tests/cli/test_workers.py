"""--workers: a capture and its PATH.PID files as one input."""

import gzip
import os

from tests.support.case import Case
from tests.support.writer import START_MS, Capture


def process(pid, size, start_ms=0):
    capture = Capture(pid=pid, start_ms=start_ms)
    capture.allocate("main>keep", size)
    capture.tick()
    return capture


class Workers(Case):
    def setUp(self):
        super().setUp()
        self.write_run("out.bin", 100)

    def write_run(self, name, size):
        self.write(process(1, size), name)
        for pid in 10, 9:
            self.write(process(pid, size), f"{name}.{pid}")

    def pids(self, *words):
        return [each["pid"] for each in self.json("info", "--json", *words)["processes"]]

    def test_workers_follow_their_parent_in_the_order_of_their_pids(self):
        self.assertEqual(self.pids("--workers"), [1, 9, 10])
        self.assertEqual(self.pids("--workers", "out.bin", "out.bin.9"), [1, 9, 10])
        self.assertEqual(self.run_tool("summary", "--workers").stderr, "")

    def test_a_workers_own_workers_and_compressed_files_are_read_once(self):
        self.write(process(11, 1), "out.bin.9.11")
        self.write(gzip.compress(process(12, 1).bytes()), "out.bin.12.gz")
        self.write(gzip.compress((self.folder / "out.bin.9").read_bytes()), "out.bin.9.gz")
        self.assertCountEqual(self.pids("--workers"), [1, 9, 10, 11, 12])

    def test_runs_in_two_folders_may_have_the_same_names(self):
        self.write_run("other/out.bin", 7)
        self.assertEqual(self.stacks("--workers", "--leaks", "out.bin", "other/out.bin"),
                         {"main>keep": 321})

    def test_an_earlier_runs_files_are_left_out_with_a_note(self):
        os.utime(self.folder / "out.bin.9", (START_MS / 1000 - 5,) * 2)
        self.write(process(20, 1, start_ms=-5000), "out.bin.20")  # copied, so its time is new
        self.write("", "out.bin.30")
        self.assertEqual(self.pids("--workers"), [1, 10])
        notes = self.run_tool("leaks", "--workers", "--fail-on-leaked", "200").stderr
        self.assertIn("left out out.bin.9 and 1 more: from an earlier run", notes)
        self.assertIn("left out out.bin.30: not a capture", notes)

    def test_both_sides_of_a_comparison_get_their_workers(self):
        self.write_run("new.bin", 10)
        self.run_tool("ingest", "--workers", "out.bin", "-o", "old.tkdb")
        for before in "out.bin", "old.tkdb":
            total = self.json("diff", "--json", "--leaks", "--workers", before, "new.bin")["total"]
            self.assertEqual((total["before"], total["after"]), (300, 30))
        self.run_tool("leaks", "--workers", "new.bin", "--baseline", "out.bin",
                      "--fail-on-leaked", "30")

    def test_sql_sees_them_also_beside_a_store_of_the_parent_alone(self):
        self.run_tool("ingest", "out.bin", "-o", "parent.tkdb")
        for name in "out.bin", "parent.tkdb":
            rows = self.json("sql", "--json", "--workers", "SELECT sum(bytes) n FROM leaks", name)
            self.assertEqual(rows, [{"n": 300}])

    def test_a_workers_file_is_never_overwritten(self):
        before = (self.folder / "out.bin.9").read_bytes()
        self.assertIn("is an input", self.refused("summary", "--workers", "-f", "-o", "out.bin.9"))
        self.assertEqual((self.folder / "out.bin.9").read_bytes(), before)

    def test_the_only_run_in_a_folder_is_found_under_any_name(self):
        for path in list(self.folder.iterdir()):
            path.rename(path.with_name(path.name.replace("out", "run")))
        self.assertEqual(self.pids("--workers"), [1, 9, 10])
