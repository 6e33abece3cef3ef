"""What the comparisons with a live memray share. They run under a Python that has it."""

import collections
import subprocess
import sys

from tests.support.case import ROOT, Case

PROGRAMS = ROOT / "bench/programs.py"
WORKLOADS = {"churn": 0.02, "wide": 0.1, "hoard": 0.01, "maps": 0.05, "aging": 0.02}


def merged(rows):
    sums = collections.defaultdict(lambda: (0, 0))
    for stack, value, count in rows:
        if value:
            sums[stack] = (sums[stack][0] + value, sums[stack][1] + count)
    return dict(sums)


def place(frame):
    return frame["function"], frame["file"], frame["line"]


def python_rows(records):
    return [(tuple(reversed(r.stack_trace())), r.size, r.n_allocations) for r in records]


class LiveCase(Case):
    def memray(self, *words):
        command = [sys.executable, "-m", "memray", *map(str, words)]
        subprocess.run(command, check=True, cwd=self.folder, stdout=subprocess.DEVNULL)

    def record(self, *words, name="out.bin"):
        self.memray("run", "-q", "-f", "-o", name, *words)
        return self.folder / name

    def workloads(self):
        for name, scale in WORKLOADS.items():
            yield name, self.record("--trace-python-allocators", PROGRAMS, name, scale)

    def assert_python_stacks(self, flags, expected):
        expected = merged(expected)
        self.assertTrue(expected, "memray found nothing to compare with")
        got = merged(
            (tuple(place(f) for f in frames if f["kind"] == "python"), value, count)
            for frames, value, count in self.export("--all-frames", *flags)
        )
        self.assertEqual(set(got.items()) ^ set(expected.items()), set())
