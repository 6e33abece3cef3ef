"""Each report on `wide` with its store present, from memray's capture and from our recorder's."""

import pathlib
import sys

from measure import HERE, SCRATCH, TRACEKIT, measure, median_cost, recorded

REPORTS = ["info", "summary", "tree", "stats", "peak", "leaks", "holders", "flamegraph"]


def own_capture() -> pathlib.Path:
    capture = SCRATCH / "own-wide.bin"
    program = [sys.executable, HERE / "programs.py", "wide", 1.0]
    measure(TRACEKIT, "record", "-qfo", capture, "--", *program)
    return capture


def row(label: str, capture: pathlib.Path, has_census: bool) -> None:
    measure(TRACEKIT, "info", capture)
    cells = []
    for report in REPORTS:
        output = ["-fo", SCRATCH / "page.html"] if report == "flamegraph" else []
        applies = has_census or report != "holders"
        cost = applies and median_cost(TRACEKIT, report, *output, capture, runs=5)
        cells.append(f"{cost.seconds * 1000:.0f} ms" if cost else "")
    print(f"| {label} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    print("| Recorded by |", " | ".join(f"`{report}`" for report in REPORTS), "|")
    print("|---|" + "--:|" * len(REPORTS))
    row("memray", recorded("wide"), has_census=False)
    row("tracekit", own_capture(), has_census=True)
