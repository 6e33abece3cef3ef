"""A test case that builds programs and records them."""

import atexit
import collections
import functools
import pathlib
import shutil
import subprocess
import tempfile

from tests.support.case import ROOT, Case

BUILT = pathlib.Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, BUILT)


@functools.cache
def build(source: str, *flags: str) -> pathlib.Path:
    """`source` is in tests/programs, unless it has a folder. Libraries come after it."""
    path = ROOT / source if "/" in source else ROOT / "tests/programs" / source
    program = pathlib.Path(tempfile.mkdtemp(dir=BUILT)) / path.stem
    compiler = "c++" if path.suffix == ".cc" else "cc"
    options = ["-O2", "-g", "-D_GNU_SOURCE", "-pthread", "-fno-optimize-sibling-calls"]
    subprocess.run([compiler, *options, "-o", program, path, *flags], check=True)
    return program


class RecordingCase(Case):
    def record(self, *words: object, **options: object) -> subprocess.CompletedProcess:
        return self.run_tool("record", "-q", "-f", *words, **options)

    def export(self, *words: object, **options: object) -> list[tuple[list[dict], int, int]]:
        """Without the C library's unnamed frames, which it has unless its debug files are here."""
        return [
            ([frame for frame in frames if not frame["function"].startswith("libc.so")], *amount)
            for frames, *amount in super().export(*words, **options)
        ]

    def below(self, function: str, *words: object) -> dict[str, tuple[int, int]]:
        """{"function>callee": (value, count)}, of the stacks that have the function."""
        sums = collections.defaultdict(lambda: (0, 0))
        for frames, value, count in self.export(*words):
            names = [frame["function"] for frame in frames]
            if function in names:
                key = ">".join(names[names.index(function):])
                sums[key] = sums[key][0] + value, sums[key][1] + count
        return dict(sums)

    def total(self, function: str, *words: object) -> int:
        return sum(value for value, _ in self.below(function, *words).values())

    def children(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("out.bin.*"))
