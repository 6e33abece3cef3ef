"""What the benchmarks share: recorded captures, and timing a whole process."""

import os
import pathlib
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

HERE = pathlib.Path(__file__).resolve().parent
TRACEKIT = os.path.abspath(os.environ.get("TRACEKIT", HERE.parent / "build/tracekit"))
SCRATCH = pathlib.Path(TRACEKIT).parent / "bench"
MEMRAY = [sys.executable, "-m", "memray"]
PYMALLOC = ["--trace-python-allocators"]
WORKLOADS = {
    "churn": PYMALLOC,
    "hoard": PYMALLOC,
    "wide": PYMALLOC,
    "mixed": ["--native", *PYMALLOC],
    "maps": [],
    "aging": [],
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(*command: object) -> Cost:
    words = list(map(str, command))
    start = time.perf_counter()
    child = subprocess.Popen(words, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status != 0:
        sys.exit(f"failed: {' '.join(words)}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def store_of(capture: pathlib.Path) -> pathlib.Path:
    return capture.parent / ".tracekit-cache" / f"{capture.name}.tkdb"


def median_cost(*command: object, cold: pathlib.Path | None = None, runs: int = 3) -> Cost:
    """With `cold`, that capture's store is removed before each run."""
    costs = []
    for _ in range(runs):
        if cold:
            store_of(cold).unlink(missing_ok=True)
        costs.append(measure(*command))
    return Cost(*map(statistics.median, zip(*costs)))


def recorded(name: str, scale: float = 1.0) -> pathlib.Path:
    """A capture of that workload, recorded on first use."""
    capture = SCRATCH / f"{name}-{scale}.bin"
    if not capture.exists():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        partial = capture.with_suffix(".part")
        program = [HERE / "programs.py", name, scale]
        measure(*MEMRAY, "run", "-q", "-f", "-o", partial, *WORKLOADS[name], *program)
        partial.rename(capture)
    return capture
