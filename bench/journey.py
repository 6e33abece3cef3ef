"""The whole way from starting a Python program to its page, by our recorder and by memray's."""

import sys

from measure import HERE, MEMRAY, PYMALLOC, SCRATCH, TRACEKIT, measure, median_cost

WORKLOADS = {"churn": [], "hoard": [], "wide": [], "mixed": ["--native"]}


def compare(name: str, flags: list[str]) -> None:
    program, page = [HERE / "programs.py", name, 1.0], SCRATCH / "page.html"
    ours, theirs = SCRATCH / "ours.bin", SCRATCH / "theirs.bin"
    alone = measure(sys.executable, *program).seconds
    record = measure(TRACEKIT, "record", "-qfo", ours, *flags, "--", sys.executable, *program)
    draw = median_cost(TRACEKIT, "flamegraph", "-fo", page, ours, cold=ours)
    run = measure(*MEMRAY, "run", "-qfo", theirs, *PYMALLOC, *flags, *program)
    peer = measure(*MEMRAY, "flamegraph", "-fo", page, theirs)
    theirs.unlink()
    print(
        f"| {name} | {alone:.1f} s | {run.seconds:.1f} + {peer.seconds:.1f} s"
        f" | {record.seconds:.1f} + {draw.seconds:.2f} s"
        f" | {(run.seconds + peer.seconds) / (record.seconds + draw.seconds):.1f}x"
        f" | {ours.stat().st_size / 1e6:.1f} MB |",
        flush=True,
    )


if __name__ == "__main__":
    SCRATCH.mkdir(parents=True, exist_ok=True)
    print("| Program | Alone | memray | tracekit | Faster | Our capture |\n|---|" + "--:|" * 5)
    for workload, workload_flags in WORKLOADS.items():
        compare(workload, workload_flags)
