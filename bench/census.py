"""Times what censuses cost a program with a large heap: its pauses, its run, and their memory."""

import argparse
import pathlib
import re
import subprocess
import sys
import time

from measure import HERE, SCRATCH, TRACEKIT

ROW = "{:22} {:>10} {:>10} {:>7} {:>9} {:>13} {:>13}"
PYTHON_HEAP = """
import random, sys, time
rows = [(str(i), [i + 1000]) for i in range(1_000_000)]  # with a list's items, five blocks each
pick = random.Random(1).randrange
start = time.monotonic()
for round in range(int(sys.argv[1]) or sys.maxsize):
    for _ in range(10_000):
        i = pick(len(rows))
        rows[i] = (str(i), [i + 1000])
    if sys.argv[1] == "0" and time.monotonic() - start > 5:
        sys.exit(print(round + 1))
"""


def available_megabytes() -> float:
    text = pathlib.Path("/proc/meminfo").read_text()
    return int(re.search(r"MemAvailable: *(\d+)", text)[1]) / 1e3


def run(*command: object) -> tuple[float, float]:
    """Wall seconds, and the most megabytes that the machine had fewer of."""
    start, before = time.perf_counter(), available_megabytes()
    least = before
    child = subprocess.Popen(list(map(str, command)))
    while child.poll() is None:
        least = min(least, available_megabytes())
        time.sleep(0.05)
    if child.returncode != 0:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, before - least


def compare(name: str, program: list[object], seconds: int) -> None:
    """The program takes a number of rounds. With 0, it prints how many it does in five seconds."""
    capture = SCRATCH / "census.bin"
    record = [TRACEKIT, "record", "-qfo", capture]
    trial = subprocess.check_output(list(map(str, [*record, "--no-census", "--", *program, 0])))
    rounds = int(trial) * seconds // 5
    without, megabytes_without = run(*record, "--no-census", "--", *program, rounds)
    taken, megabytes = run(*record, "--", *program, rounds)
    with subprocess.Popen([TRACEKIT, "parse", capture], stdout=subprocess.PIPE) as records:
        pauses = [int(re.search(rb"pause_ns=(\d+)", line)[1])
                  for line in records.stdout if line.startswith(b"CENSUS")]
    capture.unlink()
    print(ROW.format(name, f"{without:.1f} s", f"{taken:.1f} s", f"{taken / without - 1:+.1%}",
                     len(pauses), f"{max(pauses) / 1e6:.0f} ms",
                     f"{megabytes:.0f} / {megabytes_without:.0f}"), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    seconds = parser.parse_args().seconds
    SCRATCH.mkdir(parents=True, exist_ok=True)
    native = SCRATCH / "large_heap"
    subprocess.run(["cc", "-O2", "-g", "-o", native, HERE / "large_heap.c"], check=True)
    print("Censuses: wall time of a recording without and with them, and peak MB with / without")
    print(ROW.format("heap", "without", "with", "added", "censuses", "longest pause", "memory"))
    compare("5M Python objects", [sys.executable, "-c", PYTHON_HEAP], seconds)
    compare("2 GB in 2M C blocks", [native], seconds)


if __name__ == "__main__":
    main()
