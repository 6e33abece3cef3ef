"""Fresh native captures: Python and C calling each other, against memray's hybrid stacks."""

import os
import subprocess

from memray import FileReader

from tests.conformance.live import PROGRAMS, LiveCase, merged, place, python_rows
from tests.support.case import ROOT


def cases(frames):
    return tuple((f, os.path.basename(p), n) for f, p, n in frames if f.startswith("case_"))


class Hybrid(LiveCase):
    def record_cases(self, *flags):
        self.library = self.folder / "libcases.so"
        self.compile(*flags)
        return self.record("--native", ROOT / "tests/programs/hybrid_cases.py", self.library)

    def compile(self, *flags):
        command = "cc -g -O1 -fno-optimize-sibling-calls -shared -fPIC -pthread -o".split()
        source = ROOT / "tests/programs/hybrid_cases.c"
        subprocess.run([*command, self.library, source, *flags], check=True)

    def by_size(self, size):
        rows = [row for row in self.export("--leaks") if row[1] == size * row[2]]
        self.assertEqual(len(rows), 1)
        return rows[0]

    def test_every_case_has_memrays_frames(self):
        records = FileReader(self.record_cases()).get_leaked_allocation_records()
        expected = merged(
            (cases(reversed(r.hybrid_stack_trace())), r.size, r.n_allocations) for r in records
        )
        got = merged((cases(map(place, f)), v, n) for f, v, n in self.export("--leaks"))
        in_c = {stack: n for stack, n in expected.items() if stack and stack[-1][1].endswith(".c")}
        self.assertGreaterEqual(len(in_c), 10)
        self.assertEqual({stack: got.get(stack) for stack in in_c}, in_c)

        frames, _, count = self.by_size(1004)
        self.assertEqual((count, {frame["kind"] for frame in frames}), (10_000, {"native"}))
        kinds = [frame["kind"] for frame in self.by_size(700_008)[0]]
        self.assertEqual((kinds[0], "python" in kinds), ("native", True))

    def test_a_rebuilt_or_deleted_library_loses_no_python_frame(self):
        expected = python_rows(FileReader(self.record_cases()).get_leaked_allocation_records())
        for change, words in (
            (lambda: self.compile("-O0"), "not the build"),
            (self.library.unlink, "not found"),
        ):
            change()
            self.assertIn(words, self.run_tool("info", "--no-store").stderr)
            self.assert_python_stacks(["--leaks", "--no-store"], expected)

    def test_threads_and_libraries_keep_their_python_stacks(self):
        reader = FileReader(self.record("--native", PROGRAMS, "mixed", 0.1))
        self.assert_python_stacks(
            [], python_rows(reader.get_high_watermark_allocation_records(merge_threads=False))
        )
