"""How fast the page and the terminal UI open and respond, on the largest captures."""

import fcntl
import json
import os
import pathlib
import pty
import select
import statistics
import struct
import subprocess
import termios
import time

from measure import HERE, SCRATCH, TRACEKIT, measure, recorded

QUIET_SECONDS = 0.4


def time_page(name: str) -> None:
    page = SCRATCH / f"{name}.html"
    measure(TRACEKIT, "flamegraph", "-f", "-o", page, recorded(name))
    ms = json.loads(subprocess.check_output(["node", HERE / "page.js", page]))
    print(
        f"| {name} | {page.stat().st_size / 1e6:.2f} MB | {ms['first']:.0f} ms"
        f" | {ms['zoom']:.0f} ms | {ms['range']:.0f} ms |"
    )


def settle(terminal: int, start: float) -> float:
    """Milliseconds from `start` until the last output before the program falls silent."""
    last = start
    while select.select([terminal], [], [], QUIET_SECONDS)[0]:
        os.read(terminal, 1 << 16)
        last = time.perf_counter()
    return (last - start) * 1000


def time_keys(terminal: int, keys: str) -> float:
    times = []
    for key in keys:
        start = time.perf_counter()
        os.write(terminal, key.encode())
        times.append(settle(terminal, start))
    return statistics.median(times)


def time_tui(capture: pathlib.Path) -> None:
    terminal, side = pty.openpty()
    fcntl.ioctl(side, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
    env = dict(os.environ, TERM="xterm-256color", LC_ALL="C.UTF-8")
    start = time.perf_counter()
    with subprocess.Popen([TRACEKIT, "tui", capture], stdin=side, stdout=side, env=env):
        print(f"\nFirst screen at 160x50: {settle(terminal, start):.0f} ms\n")
        print("| View | Opening it | Movement | Change of range |\n|---|--:|--:|--:|")
        views = [("Leaks", "1"), ("Peak", "2"), ("Flame", "3"), ("Functions", "4")]
        for name, key in [*views, ("Flame, inverted and unfolded", "3vf")]:
            os.write(terminal, key[:-1].encode())
            settle(terminal, start)
            times = [time_keys(terminal, keys) for keys in (key[-1], "jjkjk", "[[[{{")]
            print(f"| {name} | {times[0]:.0f} ms | {times[1]:.1f} ms | {times[2]:.0f} ms |")
            time_keys(terminal, "0")
        os.write(terminal, b"Q")


if __name__ == "__main__":
    print("| Page | Size | First drawing | Zoom | Change of range |\n|---|--:|--:|--:|--:|")
    time_page("wide")
    time_page("aging")
    time_tui(recorded("wide"))
