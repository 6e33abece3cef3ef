"""Times Python programs alone, under `tracekit record` and under `memray run`."""

import os
import statistics
import subprocess
import sys

from measure import HERE, MEMRAY, PYMALLOC, SCRATCH, TRACEKIT

SCALES = {"churn": 1, "wide": 0.5, "hoard": 0.5, "mixed": 3}
MODES = {"Python frames": [], "--native": ["--native"]}
ROW = "{:14} {:6} {:>7}  {:>16}  {:>16}"


def cpu_seconds(*command: object) -> float:
    """Of the process and its children; the least of three runs."""
    times = []
    for _ in range(3):
        child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode != 0:
            sys.exit(f"failed: {command}")
        times.append(usage.ru_utime + usage.ru_stime)
    return min(times)


def main() -> None:
    SCRATCH.mkdir(parents=True, exist_ok=True)
    capture = SCRATCH / "python.bin"
    print("Recording Python: CPU time as a multiple of the plain run's, and file size")
    print(ROW.format("", "", "alone", "tracekit", "memray"))
    for mode, flags in MODES.items():
        savings = []
        for name, scale in SCALES.items():
            program = [HERE / "programs.py", name, scale]
            alone = cpu_seconds(sys.executable, *program)
            ratios, cells = [], []
            for recorder in (
                [TRACEKIT, "record", "-qfo", capture, "--no-census", *flags, "--", sys.executable],
                [*MEMRAY, "run", "-qfo", capture, *PYMALLOC, *flags],
            ):
                ratios.append(cpu_seconds(*recorder, *program) / alone)
                cells.append(f"{ratios[-1]:.2f}x, {capture.stat().st_size / 1e6:.1f} MB")
            savings.append((ratios[1] - 1) / max(ratios[0] - 1, 0.01))
            print(ROW.format(mode, name, f"{alone:.2f} s", *cells), flush=True)
        print(f"memray adds {statistics.geometric_mean(savings):.1f} times as much")
    capture.unlink()


if __name__ == "__main__":
    main()
