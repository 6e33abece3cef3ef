"""Times an allocation-heavy program alone, under `tracekit record` and under heaptrack."""

import argparse
import pathlib
import shutil
import subprocess
import sys

from measure import HERE, SCRATCH, TRACEKIT, median_cost

ROW = "{:>7}  {:>7}  {:>17}  {:>17}  {:>17}"


def build() -> pathlib.Path:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    program = SCRATCH / "allocate"
    source = HERE / "allocate.c"
    subprocess.run(["cc", "-O2", "-g", "-pthread", "-o", program, source], check=True)
    return program


def recording(*command: object) -> str:
    """Runs a recorder that writes `recorded`, with any suffix."""
    # heaptrack prints its totals on standard error.
    seconds = median_cost("sh", "-c", 'exec "$@" 2>&1', "sh", *command).seconds
    size = 0
    for capture in SCRATCH.glob("recorded*"):
        size += capture.stat().st_size
        capture.unlink()
    return f"{seconds:.2f} s, {size / 1e6:.1f} MB"


def compare(program: pathlib.Path, threads: int, allocations: int) -> None:
    command = [program, threads, allocations]
    output = ["-o", SCRATCH / "recorded"]
    cells = [
        f"{median_cost(*command).seconds:.2f} s",
        recording(TRACEKIT, "record", "-f", *output, "--", *command),
        recording("heaptrack", *output, *command),
        recording("heaptrack", "--raw", *output, *command),  # which, like us, names no frames
    ]
    print(ROW.format(threads, *cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--allocations", type=int, default=1_000_000)
    allocations = parser.parse_args().allocations
    if not shutil.which("heaptrack"):
        sys.exit("heaptrack is not installed; `make setup bench` installs it")
    program = build()
    print(f"Recording {allocations:,} allocations: median wall time of 3 runs, and file size")
    print(ROW.format("threads", "alone", "tracekit", "heaptrack", "heaptrack --raw"))
    for threads in 1, 4, 16:
        compare(program, threads, allocations)


if __name__ == "__main__":
    main()
