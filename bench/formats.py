"""`summary` beside heaptrack_print and `go tool pprof -top`, on large files that it generates."""

import gzip
import pathlib
import random
import shutil
import subprocess
import sys
from typing import Callable, Iterator

from measure import SCRATCH, TRACEKIT, measure, median_cost

FUNCTIONS, ADDRESSES = 4_000, 20_000


def call_tree(rng: random.Random, size: int) -> list[tuple[int, int]]:
    """(address, parent) of each node, from 1. Callers are mostly recent, so stacks get deep."""
    nodes, depths = [(0, 0)], [0]
    for node in range(1, size + 1):
        parent = node - 1 if rng.random() < 0.7 else rng.randrange(node)
        while depths[parent] >= 40:
            parent = rng.randrange(node)
        nodes.append((rng.randint(1, ADDRESSES), parent))
        depths.append(depths[parent] + 1)
    return nodes


def heaptrack_lines(rng: random.Random) -> Iterator[str]:
    """20 million events in 100 seconds: most blocks die at once, some later, a few never."""
    nodes, pairs = call_tree(rng, 200_000), 100_000
    yield "v 10400 3\nX ./server\nI 1000 400000\ns b /srv/server\n"
    for number in range(FUNCTIONS):
        for text in f"app::Stage{number}::run(int)", f"/srv/src/stage{number // 20}.cpp":
            yield f"s {len(text):x} {text}\n"
    for number in range(ADDRESSES):
        name = 2 + 2 * (number % FUNCTIONS)
        yield f"i {0x400000 + 16 * number:x} 1 {name:x} {name + 1:x} {number % 500 + 1:x}\n"
    yield from (f"t {address:x} {parent:x}\n" for address, parent in nodes[1:])
    for _ in range(pairs):
        yield f"a {16 << rng.randrange(9):x} {rng.randrange(1, len(nodes)):x}\n"
    held: list[list[int]] = []
    for tick in range(10_000):
        chosen = [int(pairs * rng.random() ** 8) for _ in range(1_000)]
        yield "".join(f"+ {pair:x}\n- {pair:x}\n" for pair in chosen[100:])
        yield "".join(f"+ {pair:x}\n" for pair in chosen[:100])
        held.append(chosen[1:100])
        if len(held) > 500:
            yield "".join(f"- {pair:x}\n" for pair in held.pop(rng.randrange(len(held))))
        yield f"c {10 * tick + 10:x}\nR {5000 + tick:x}\n"
    yield f"\n# strings: {2 * FUNCTIONS + 1}\n# ips: {ADDRESSES}\n"


def write_heaptrack(path: pathlib.Path) -> None:
    text = "".join(heaptrack_lines(random.Random(1)))
    subprocess.run(["zstd", "-q", "-f", "-o", path], input=text.encode(), check=True)


def varint(value: int) -> bytes:
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def message(*fields: tuple[int, int | bytes]) -> bytes:
    return b"".join(
        varint(number << 3) + varint(value)
        if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields
    )


def pprof_parts(rng: random.Random) -> Iterator[bytes]:
    """A CPU profile as Go writes one: 300,000 samples with a label each, and the strings last."""
    strings = ["", "samples", "count", "cpu", "nanoseconds", "/srv/server", "endpoint"]
    endpoints = range(len(strings), len(strings) + 20)
    strings += [f"/api/{number}" for number in endpoints]
    cpu = message((1, 3), (2, 4))
    yield message((1, message((1, 1), (2, 2))), (1, cpu), (11, cpu), (12, 10**7))
    stacks = [b""]
    for address, parent in call_tree(rng, 300_000)[1:]:
        stacks.append(varint(address) + stacks[parent])
    for _ in range(300_000):
        count = rng.randint(1, 20)
        values = varint(count) + varint(count * 10**7)
        label = message((1, 6), (2, rng.choice(endpoints)))
        yield message((2, message((1, rng.choice(stacks)), (2, values), (3, label))))
    yield message((3, message((1, 1), (5, 5), (7, 1))))
    for number in range(1, ADDRESSES + 1):
        line = message((1, number % FUNCTIONS + 1), (2, number % 500 + 1))
        yield message((4, message((1, number), (2, 1), (3, 0x400000 + 16 * number), (4, line))))
    for number in range(1, FUNCTIONS + 1):
        yield message((5, message((1, number), (2, len(strings)), (4, len(strings) + 1))))
        strings += [f"app.(*Stage{number}).Run", f"/srv/src/stage{number // 20}.go"]
    yield message(*((6, text.encode()) for text in strings))


def write_pprof(path: pathlib.Path) -> None:
    path.write_bytes(gzip.compress(b"".join(pprof_parts(random.Random(2))), 6))


def compare(name: str, write: Callable[[pathlib.Path], None], *peer: str) -> None:
    if not shutil.which(peer[0]):
        sys.exit(f"{peer[0]} is not installed; run `make setup bench`")
    capture = SCRATCH / name
    if not capture.exists():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        # In a process of its own, because a child's peak memory starts from its parent's.
        measure(sys.executable, __file__, write.__name__, capture.with_suffix(".part"))
        capture.with_suffix(".part").rename(capture)
    theirs = median_cost(*peer, capture)
    cold = median_cost(TRACEKIT, "summary", capture, cold=capture)
    warm = median_cost(TRACEKIT, "summary", capture)
    print(
        f"| {name}, {capture.stat().st_size / 1e6:.0f} MB | `{' '.join(peer)}`"
        f" | {theirs.seconds:.2f} s, {theirs.megabytes:.0f} MB"
        f" | {cold.seconds:.3f} s, {cold.megabytes:.0f} MB | {theirs.seconds / cold.seconds:.1f}x"
        f" | {warm.seconds:.3f} s |",
        flush=True,
    )


if __name__ == "__main__":
    if len(sys.argv) == 3:
        writers = {write.__name__: write for write in (write_heaptrack, write_pprof)}
        writers[sys.argv[1]](pathlib.Path(sys.argv[2]))
    else:
        print("| Capture | Peer | Its cost | tracekit summary, cold | Faster | Store present |")
        print("|---|---|--:|--:|--:|--:|")
        compare("heaptrack.zst", write_heaptrack, "heaptrack_print")
        compare("cpu.pb.gz", write_pprof, "go", "tool", "pprof", "-top")
