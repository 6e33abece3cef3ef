"""`flamegraph` beside memray's, as whole processes on the same captures."""

import importlib.metadata
import statistics

from measure import MEMRAY, SCRATCH, TRACEKIT, WORKLOADS, measure, median_cost, recorded


def compare(name: str) -> float:
    capture, page = recorded(name), SCRATCH / "page.html"
    words = ["flamegraph", "-f", "-o", page, capture]
    peer = measure(*MEMRAY, *words)
    cold = median_cost(TRACEKIT, *words, cold=capture)
    warm = median_cost(TRACEKIT, *words)
    print(
        f"| {name} | {peer.seconds:.2f} s, {peer.megabytes:.0f} MB"
        f" | {cold.seconds:.3f} s, {cold.megabytes:.0f} MB | {peer.seconds / cold.seconds:.1f}x"
        f" | {warm.seconds:.3f} s | {page.stat().st_size / 1e6:.2f} MB |",
        flush=True,
    )
    return peer.seconds / cold.seconds


if __name__ == "__main__":
    version = importlib.metadata.version("memray")
    print(f"| Capture | memray {version} | tracekit, cold | Faster | Store present | Page |")
    print("|---|--:|--:|--:|--:|--:|")
    print(f"\nGeometric mean: {statistics.geometric_mean(map(compare, WORKLOADS)):.1f}x")
