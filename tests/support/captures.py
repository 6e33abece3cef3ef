"""captures.py FOLDER: writes the captures that the tests of the page and the terminal UI share."""

import pathlib
import random
import sys

from tests.support.writer import Capture

MARKUP = "</script><img src=//localhost:9/x onerror=window.hacked=1><!--&amp;\x1b[31m"
LIBRARY = "/usr/lib/python3.12/json/encoder.py"
SOURCE = "".join(f"statement_{number}()\n" for number in range(1, 30))
THROUGH_JSON = [("main", "app.py", 2), ("leak", "app.py", 7)]
THROUGH_JSON += [(name, LIBRARY, 5) for name in ("dumps", "encode", "iterencode")]


def service(leaks=True, pid=100, start_ms=0, spike_bytes=8_000_000, capture=None):
    """60 snapshots. `leak` grows, `cache` turns over, and `spike` makes the peak in epoch 30."""
    capture = capture or Capture(pid=pid, start_ms=start_ms)
    importer = ("_find_and_load", "<frozen importlib._bootstrap>", 9)
    capture.allocate([("main", "app.py", 1), importer, ("<module>", LIBRARY, 1)], 70_000)
    capture.allocate("main>" + "walk:20>" * 50 + "walk:21", 90_000)
    cache = []
    for epoch in range(60):
        capture.thread(1)
        block = capture.allocate(THROUGH_JSON, 20_000)
        if not leaks:
            capture.free(block)
        capture.thread(2, "worker")
        cache.append(capture.allocate("serve:3>cache:11", 100_000 + epoch))
        if len(cache) > 5:
            capture.free(cache.pop(0))
        capture.free(capture.allocate("serve:4>scratch:13", 3_000))
        if epoch == 30:
            spike = capture.allocate("serve:5>spike:15", spike_bytes)
        if epoch == 32:
            capture.free(spike)
        capture.tick(rss=60_000_000 if epoch == 45 else 9_000_000)
    return capture


def hostile():
    capture = Capture(command=MARKUP)
    capture.thread(2, MARKUP)
    for _ in range(50):
        capture.allocate([(MARKUP, "markup.py", 1), (MARKUP.encode() + b"\xff", MARKUP, 2)], 99_999)
        capture.tick()
    capture.thread(3, "other")
    capture.allocate([("読み込み_e\u0301", "app.py", 1)], 1_000_000)
    return capture


def deep():
    capture = Capture()
    capture.allocate("ping:1>pong:2>" * 15_000 + "bottom", 5_000)
    return capture


def wide():
    chance, capture, live = random.Random(1), Capture(), []
    for i in range(20_000):
        path = ">".join(f"f{chance.randrange(12)}" for _ in range(5))
        live.append(capture.allocate(path, chance.randrange(1, 9_999)))
        if chance.random() < 0.5:
            capture.free(live.pop(chance.randrange(len(live))))
        if i % 50 == 0:
            capture.tick()
        if i == 9_000:
            capture.allocate("f1>f2>f3>f4>rare>f5", 7)
    return capture


def importing():
    """A small program whose imports have many more stacks than it has."""
    capture = Capture()
    start = [("main", "app.py", 1), ("_find_and_load", "<frozen importlib._bootstrap>", 9)]
    for number in range(600):
        inner = [(f"load{number}", LIBRARY, number + 1), ("compile", LIBRARY, 2)]
        capture.allocate(start + inner, 1_000 + number)
        capture.allocate("main:2>work:3", 10)
        if number % 100 == 0:
            capture.tick()
    return capture


def crowded():
    """60 snapshots, with spikes in epochs 15 and 40, and more of everything than a window shows."""
    capture = Capture(command="python -Sc secret = open('private.py ').read() # -m hidden")
    start = [("main", "app.py", 1), ("_find_and_load", "<frozen importlib._bootstrap>", 9)]
    capture.allocate([*start, ("<module>", LIBRARY, 1), ("compile", LIBRARY, 2)], 500_000)
    capture.allocate("main:1", 100_000)
    capture.allocate("main:2>load:3", 4_000_000)
    capture.allocate("main:2>load:3>statement_4:5", 800_000)
    for number in range(1000):
        capture.allocate(f"tiny{number}", 1_200 - number)
    for number in range(12):
        capture.allocate(f"main:6>caller{number}>shared", 50_000 - number)
    for end in ("insert(int)", "insert(char)", "erase(int)"):
        capture.allocate([("main", "app.py", 7), ("very::" * 30 + end, "map.h", 1)], 300_000)
    through_json = [("main", "app.py", 8), ("dumps", LIBRARY, 1)]
    for name in "abc":
        capture.allocate([*through_json, ("encode", LIBRARY, 2), (name, LIBRARY, 3)], 300_000)
    capture.free(capture.allocate([*through_json, *((name, LIBRARY, 4) for name in "vwxyz")], 9))
    for epoch in range(60):
        if epoch in (15, 40):
            capture.free(capture.allocate(f"main:9>burst{epoch}:{epoch}", epoch * 200_000))
        capture.tick()
    return capture


def write_all(folder, large=True):
    (folder / "app.py").write_text(SOURCE)
    (folder / "markup.py").write_text(MARKUP + "\n")
    captures = {
        "out": service(),
        "fixed": service(leaks=False),
        "second": service(pid=200, start_ms=205),
        "hostile": hostile(),
        "empty": Capture(),
    }
    if large:
        captures.update(deep=deep(), wide=wide(), crowded=crowded(), importing=importing())
    for name, capture in captures.items():
        (folder / f"{name}.bin").write_bytes(capture.bytes())
    (folder / "killed.bin").write_bytes(captures["out"].bytes(killed=True))


if __name__ == "__main__":
    write_all(pathlib.Path(sys.argv[1]))
