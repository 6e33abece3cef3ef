"""Many captures at once: few descriptors, and no work for each pair of them."""

import os
import resource
import shutil

from tests.support.case import Case
from tests.support.opens import count_opens
from tests.support.writer import Capture

COUNT = 150


def few_descriptors():
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))


class ManyCaptures(Case):
    def setUp(self):
        super().setUp()
        self.names = [f"part{i}" for i in range(COUNT)]
        for i, name in enumerate(self.names):
            capture = Capture()
            capture.allocate(f"main>work{i}", i + 1)
            capture.tick()
            self.write(capture, name)
        self.expected = {f"main>work{i}": i + 1 for i in range(COUNT)}

    def merged(self, *words):
        return self.stacks("--leaks", *words, preexec_fn=few_descriptors)

    def test_more_captures_than_descriptors_merge_from_new_cached_and_kept_stores(self):
        self.assertEqual(self.merged(*self.names), self.expected)
        self.assertEqual(self.merged(*self.names), self.expected)
        self.assertEqual(self.merged(*self.folder.glob(".tracekit-cache/*.tkdb")), self.expected)
        self.run_tool("flamegraph", *self.names, preexec_fn=few_descriptors)

    def test_they_make_one_store_and_one_query(self):
        self.run_tool("ingest", *self.names, "-o", "all.tkdb", preexec_fn=few_descriptors)
        self.assertEqual(self.merged("all.tkdb"), self.expected)
        query = "SELECT capture, bytes FROM leaks JOIN process_sites USING (site)"
        query += " JOIN processes USING (process)"
        for inputs in self.names, ["all.tkdb"]:
            rows = self.json("sql", "--json", query, *inputs, preexec_fn=few_descriptors)
            found = {row["capture"]: row["bytes"] for row in rows}
            self.assertEqual(found, {name: i + 1 for i, name in enumerate(self.names)})

    def test_temporary_stores_merge_and_leave_nothing(self):
        temporary = self.folder / "temporary"
        temporary.mkdir()
        for folder in (temporary, temporary / "missing"):
            env = dict(os.environ, TMPDIR=str(folder))
            merged = self.stacks(
                "--leaks", "--no-store", *self.names, env=env, preexec_fn=few_descriptors
            )
            self.assertEqual(merged, self.expected)
        self.assertEqual(os.listdir(temporary), [])

    def test_a_capture_counts_once_among_many_under_any_name(self):
        os.link(self.folder / "part100", self.folder / "link")
        shutil.copy(self.folder / "part101", self.folder / "copy")
        self.run_tool("ingest", "part102", "-o", "kept.tkdb")
        merged = self.merged("link", *self.names, "./part3", "copy", "kept.tkdb")
        self.assertEqual(merged, self.expected)

    def test_neither_the_cache_folder_nor_a_capture_is_opened_for_every_other(self):
        for name in self.names:
            self.write("main;work 1\n", name)
        cache = self.folder / ".tracekit-cache"
        cache.mkdir()

        def merge():
            self.assertEqual(self.stacks(*self.names), {"main>work": COUNT})

        self.assertEqual(count_opens(cache, merge), 1)
        self.assertLess(count_opens(self.folder / "part0", merge), 5)
