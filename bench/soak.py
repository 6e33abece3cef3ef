"""Shows that the program and the collector stay flat in a long run under --sample."""

import argparse
import collections
import json
import os
import pathlib
import random
import re
import subprocess
import sys
import tempfile
import threading
import time

from measure import TRACEKIT

READINGS = 10
MOST_GROWTH_BYTES = 1 << 20  # over the second half of the run


def serve(seconds: float) -> None:
    """A light service: a full cache, and a new thread for each batch of requests."""
    cache: collections.deque[object] = collections.deque(maxlen=20_000)

    def handle(count: int) -> None:
        for _ in range(count):
            order = {"id": random.random(), "note": "x" * random.randrange(2000)}
            cache.append(json.loads(json.dumps(order)))

    handle(60_000)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        batch = threading.Thread(target=handle, args=(200,))
        batch.start()
        batch.join()
        time.sleep(0.05)


def own_bytes(pid: int) -> int:
    """Resident memory, without that of files and of the ring, which has a fixed size."""
    status = pathlib.Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) * 1024


def watch(seconds: float, period: str, folder: pathlib.Path) -> list[tuple[int, int]]:
    capture = folder / "soak.bin"
    service = [sys.executable, __file__, "--serve", "--seconds", str(seconds + 2)]
    command = [TRACEKIT, "record", "-q", "-o", capture, "--sample", period, "--", *service]
    readings = []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as collector:
        program = int(collector.stdout.readline())
        print(f"{'seconds':>8} {'program':>10} {'collector':>10} {'capture':>10}   (kB)")
        for turn in range(1, READINGS + 1):
            time.sleep(seconds / READINGS)
            readings.append((own_bytes(program), own_bytes(collector.pid)))
            cells = (f"{size // 1000:10,}" for size in (*readings[-1], capture.stat().st_size))
            print(f"{seconds * turn / READINGS:8.0f}", *cells, flush=True)
    leaks = json.loads(subprocess.check_output([TRACEKIT, "leaks", "--json", capture]))
    print(f"{len(leaks['findings'])} findings")
    return readings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--sample", default="64KiB")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        print(os.getpid(), flush=True)
        serve(args.seconds)
        return
    with tempfile.TemporaryDirectory() as scratch:
        readings = watch(args.seconds, args.sample, pathlib.Path(scratch))
    growth = [last - middle for middle, last in zip(readings[READINGS // 2 - 1], readings[-1])]
    print(f"Second half: the program grew by {growth[0]:,} bytes, the collector by {growth[1]:,}")
    sys.exit(max(growth) > MOST_GROWTH_BYTES)


if __name__ == "__main__":
    main()
