"""diagnosed.py FOLDER: writes the captures for the page's findings, workers and comparisons."""

import pathlib
import sys

from tests.cli.test_finding_holders import AUDIT, TICKS, Run, at_tick, items, play
from tests.support.captures import service
from tests.support.writer import Capture

WORKERS, LEAKING, KILLED = range(201, 241), 238, 205


def worker(pid):
    capture = Capture(pid=pid, start_ms=5)
    capture.allocate("serve:3>cache:11", 500_000)
    for _ in range(40 if pid == KILLED else 60):
        block = capture.allocate("serve:4>leak:7", 20_000)
        if pid != LEAKING:
            capture.free(block)
        capture.tick(rss=pid * 100_000)
    return capture


def parent():
    capture = Capture()
    capture.allocate("main:1", 1_000)
    for _ in range(62):
        capture.tick()
    return capture


def blocks(count):
    capture = Capture()
    for _ in range(count):
        capture.allocate("main:1>split:9", 60_000 // count)
    capture.allocate("main:2>other:3", 1_000 + count)
    capture.tick()
    return capture


def free_all(run):
    for block in list(run.live):
        run.free(block)


def write_all(folder):
    Run.own_file = "app.py"  # which is in the folder
    # One line makes two leaks, for two callers and two holders.
    others = items("main:4>relay:5>make:10", "app .QUEUE [*]", size=1000, ticks=range(50, 999))
    captures = {
        "audit.bin": play(*AUDIT, others, items("main:6>drop:25", "(lost)", "", 100, 1)),
        "tidy.bin": play(*AUDIT, at_tick(TICKS, free_all)),
        "family.bin": parent(),
        "regressed.bin": service(spike_bytes=56_000_000),
        "few.bin": blocks(2),
        "many.bin": blocks(600),
    }
    for name, capture in captures.items():
        (folder / name).write_bytes(capture.bytes())
    for pid in WORKERS:
        (folder / f"family.bin.{pid}").write_bytes(worker(pid).bytes(killed=pid == KILLED))


if __name__ == "__main__":
    write_all(pathlib.Path(sys.argv[1]))
