"""`flamegraph` beside memray's, as whole processes on the same captures."""

import importlib.metadata
import statistics
import subprocess

from measure import MEMRAY, SCRATCH, TRACEKIT, WORKLOADS, measure, median_cost, recorded


def compare(name: str) -> float:
    capture, page = recorded(name), SCRATCH / "page.html"
    words = ["flamegraph", "-f", "-o", page, capture]
    peer = measure(*MEMRAY, *words)
    cold = median_cost(TRACEKIT, *words, cold=capture)
    warm = median_cost(TRACEKIT, *words)
    floors = [subprocess.check_output([SCRATCH / "floor", capture]).split() for _ in range(3)]
    unpacking, decoding = (statistics.median(map(float, runs)) for runs in zip(*floors))
    print(
        f"| {name} | {peer.seconds:.2f} s, {peer.megabytes:.0f} MB"
        f" | {cold.seconds:.3f} s, {cold.megabytes:.0f} MB | {peer.seconds / cold.seconds:.1f}x"
        f" | {warm.seconds:.3f} s | {page.stat().st_size / 1e6:.2f} MB"
        f" | {unpacking:.3f} s | {decoding:.3f} s |",
        flush=True,
    )
    return peer.seconds / cold.seconds


if __name__ == "__main__":
    version = importlib.metadata.version("memray")
    columns = ["Capture", f"memray {version}", "tracekit", "Faster", "Store present", "Page"]
    print("|", " | ".join([*columns, "LZ4 alone", "LZ4 and decoding"]), "|\n|---|" + "--:|" * 7)
    print(f"\nGeometric mean: {statistics.geometric_mean(map(compare, WORKLOADS)):.1f}x")
