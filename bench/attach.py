"""Attaches to a busy program with 16 threads and leaves it, again and again, in every mode.

attach.py [TIMES]: 200 by default. Every tenth recorder is killed at a random moment. It fails if
the program does, or if anything stays behind in it.
"""

import pathlib
import random
import statistics
import subprocess
import sys
import tempfile
import time

from measure import HERE, TRACEKIT

sys.path.insert(0, str(HERE.parent))
from tests.support import attaching  # noqa: E402
from tests.support.recording import build  # noqa: E402

MODES = [[], ["--no-census"], ["--cpu"], ["--sample", "64KiB"]]
KILL_EVERY = 10


def visit(pid: int, folder: str, turn: int) -> float | None:
    """Gives the seconds until the recording began, unless the recorder was killed."""
    command = [TRACEKIT, "attach", "-f", str(pid), "--duration", "30ms", *MODES[turn % len(MODES)]]
    is_killed = turn % KILL_EVERY == 1
    if is_killed:  # its forks have the file locked for a moment longer
        command += ["-o", "killed.bin"]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as recorder:
        assert recorder.stderr
        if is_killed:
            time.sleep(random.uniform(0, 0.5))
            recorder.kill()
            return None
        told = recorder.stderr.readline()
        seconds = time.perf_counter() - start
        told += recorder.stderr.read()
    if recorder.returncode or "pass through the recorder" in told:
        sys.exit(f"turn {turn}: {told}")
    read = subprocess.run([TRACEKIT, "info", "--no-store", "out.bin"], cwd=folder, text=True,
                          capture_output=True)
    if read.returncode:
        sys.exit(f"turn {turn}: {read.stderr}")
    return seconds


def main(times: int) -> None:
    if obstacle := attaching.obstacle():
        print(f"skipped: {obstacle}")
        return
    command = [build("attach_busy.c"), build("attach_plugin.c", "-shared", "-fPIC")]
    with tempfile.TemporaryDirectory() as folder, \
            subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as program:
        assert program.stdout
        try:
            program.stdout.readline()
            before = attaching.status(program.pid)
            waits = [visit(program.pid, folder, turn) for turn in range(times)]
            visit(program.pid, folder, 0)
            after = attaching.status(program.pid)
            left = [name for name in ("SigCgt", "SigIgn") if before[name] != after[name]]
            for binary in "attach_busy", "libc.so", "ld-linux":
                left += attaching.diverted(program.pid, binary)
        finally:
            (pathlib.Path(folder) / "go").touch()
        rounds = program.stdout.read().strip()
    if program.returncode or left:
        sys.exit(f"the program's status is {program.returncode}; changed: {left}")
    seconds = [wait for wait in waits if wait]
    print(f"{times} times, {times - len(seconds)} of them killed: {rounds}, all right. Attaching "
          f"took {statistics.median(seconds):.2f} s, and {max(seconds):.2f} s at most. "
          f"RSS {before['VmRSS'].strip()} before, {after['VmRSS'].strip()} after")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
