"""How time and memory follow a capture's size: ten times the work, and a day through a pipe."""

import json
import pathlib
import random
import resource
import subprocess
import sys
import time
from typing import BinaryIO

from measure import HERE, SCRATCH, TRACEKIT, median_cost, recorded

sys.path.insert(0, str(HERE.parent))
from tests.support import writer  # noqa: E402

SNAPSHOTS = 24 * 3600 * 100
PAIRS_PER_SNAPSHOT = 116
LEAK_EVERY, LEAK_BYTES, BLOCK_BYTES = 1000, 500, 64
MEMORY_CAP = 10**9


def generated_maps(scale: float) -> pathlib.Path:
    """What the workload `maps` does. Linux would not let it have ten times as many mappings."""
    capture, count = writer.Capture(), int(30_000 * scale)
    sizes = [4096 * (1 + i % 3) for i in range(count)]
    regions = []
    for i, size in enumerate(sizes):
        regions.append((capture.allocate("main>maps", size, writer.MMAP), size))
        if i % 1000 == 0:
            capture.tick()
    random.Random(3).shuffle(regions)
    for i, region in enumerate(regions[100:]):
        capture.unmap(*region)
        if i % 1000 == 0:
            capture.tick()
    path = SCRATCH / f"generated-maps-{scale}.bin"
    path.write_bytes(capture.bytes())
    return path


def tenfold(name: str) -> None:
    small, large = (
        median_cost(TRACEKIT, "flamegraph", "-f", "-o", SCRATCH / "page.html", path, cold=path)
        for path in (
            generated_maps(scale) if name == "maps" else recorded(name, scale)
            for scale in (1.0, 10.0)
        )
    )
    print(
        f"| {name} | {small.seconds:.2f} s, {small.megabytes:.0f} MB"
        f" | {large.seconds:.2f} s, {large.megabytes:.0f} MB"
        f" | {large.seconds / small.seconds:.1f}x | {large.megabytes / small.megabytes:.1f}x |",
        flush=True,
    )


def take_body(capture: writer.Capture) -> bytes:
    body, capture.body = bytes(capture.body), bytearray()
    return body


def churn(capture: writer.Capture) -> bytes:
    """Allocates blocks and frees them all. Done twice running, it has the same bytes again."""
    kept, capture.next_address = capture.next_address, 1 << 12
    sites = [f"main>work:{i % 4 + 1}" for i in range(PAIRS_PER_SNAPSHOT)]
    blocks = [capture.allocate(site, BLOCK_BYTES) for site in sorted(sites)]
    for block in blocks:
        capture.free(block)
    capture.next_address = kept
    return take_body(capture)


def write_day(out: BinaryIO) -> None:
    capture = writer.Capture()
    out.write(capture.bytes(killed=True).rstrip(b"\0") + bytes(7))  # the end of the first record
    take_body(capture)
    for first in range(0, SNAPSHOTS, LEAK_EVERY):
        capture.allocate("main>leak", LEAK_BYTES)
        parts = [churn(capture)]
        again = churn(capture)
        for snapshot in range(first, first + LEAK_EVERY):
            parts += [b"\x0b\x01" + writer.unsigned(10 * snapshot + 10), again]
        out.write(b"".join(parts[:-1]))
    out.write(b"\x10")


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def stream_day() -> None:
    start = time.perf_counter()
    command = [TRACEKIT, "info", "--json", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, preexec_fn=cap_memory, **pipes) as child:
        write_day(child.stdin)
        with open(f"/proc/{child.pid}/status") as status:
            resident_kb = next(int(line.split()[1]) for line in status if "VmHWM" in line)
        [found] = json.loads(child.communicate()[0])["processes"]
    leaks, pairs = SNAPSHOTS // LEAK_EVERY, SNAPSHOTS * PAIRS_PER_SNAPSHOT
    expected = {
        "allocations": pairs + leaks,
        "frees": pairs,
        "leaked_bytes": leaks * LEAK_BYTES,
        "peak_bytes": leaks * LEAK_BYTES + PAIRS_PER_SNAPSHOT * BLOCK_BYTES,
        "duration_seconds": SNAPSHOTS / 100,
        "ending": "complete",
    }
    if {key: found[key] for key in expected} != expected:
        sys.exit(f"expected {expected}, but got {found}")
    print(
        f"\n{2 * pairs + leaks:,} events and {SNAPSHOTS:,} snapshots through a pipe, exactly:"
        f" {time.perf_counter() - start:.0f} s, {resident_kb / 1024:.0f} MB"
    )


if __name__ == "__main__":
    print("| Capture | As it is | Ten times the size | Time | Memory |\n|---|--:|--:|--:|--:|")
    for workload in ("churn", "hoard", "aging", "maps"):
        tenfold(workload)
    stream_day()
