"""Made-up runs in which each line's memory has a known shape. Run it to print the rule's score."""

import collections
import json
import random
import subprocess
import sys

from tests.support.case import TRACEKIT
from tests.support.writer import Capture

RUNS = 100
ENDINGS = ("exit", "idle tail", "frees at exit", "frees slowly")


class Line:
    """One allocating line, and the blocks that it holds."""

    def __init__(self, capture, name, rng, ticks):
        self.capture, self.name, self.rng, self.ticks = capture, name, rng, ticks
        self.held = collections.deque()

    def add(self, size):
        self.held.append(self.capture.allocate(f"main>{self.name}", int(size)))

    def drop(self, keep=0, newest=False):
        while len(self.held) > keep:
            self.capture.free(self.held.pop() if newest else self.held.popleft())

    def run(self):
        """The share of the run that has passed, tick by tick."""
        return (tick / self.ticks for tick in range(self.ticks))

    def share(self, total):
        return total / self.ticks * self.rng.uniform(0.5, 1.5)


def steady(line):
    for _ in line.run():
        yield line.add(line.share(2e6))


def bursty(line):
    period = line.ticks // line.rng.randint(7, 14)
    for tick in range(line.ticks):
        yield line.add(line.rng.uniform(1e5, 4e5)) if tick % period == period // 2 else None


def random_bursts(line):
    for _ in line.run():
        yield line.add(line.rng.uniform(5e4, 2e5)) if line.rng.random() < 30 / line.ticks else None


def from_half_way(line):
    for passed in line.run():
        yield line.add(line.share(3e6)) if passed > 0.5 else None


def in_the_last_fifth(line):
    for passed in line.run():
        yield line.add(line.share(5e6)) if passed > 0.8 else None


def reallocating(line, factor):
    capacity = 0
    for passed in line.run():
        if passed * 4e6 >= capacity:
            capacity = max(capacity * factor, line.rng.uniform(2e4, 4e4), passed * 4e6)
            line.drop()
            line.add(capacity)
        yield


def growing_list(line):
    return reallocating(line, 1.125)


def realloc_doubling(line):
    return reallocating(line, 2)


def under_a_sawtooth(line):
    period, kept = line.ticks // line.rng.randint(6, 25), 0
    for tick in range(line.ticks):
        if tick % period == 0:
            line.drop(kept, newest=True)
            line.add(2e6 * period / line.ticks)
            kept += 1
        yield line.add(3e6 / period)


def beside_a_cache_ten_times_larger(line):
    cache = Line(line.capture, line.name, line.rng, line.ticks)
    for _ in zip(filling(cache, 0.1, lambda: 1e5)):
        yield line.add(line.share(2e6))


def filling(line, full_at, size):
    for passed in line.run():
        while len(line.held) < min(passed / full_at, 1) * 200:
            line.add(size())
        line.add(size())
        yield line.drop(max(len(line.held) - 1, 1))


def cache_full_early(line):
    return filling(line, line.rng.uniform(0.05, 0.4), lambda: 6e4)


def cache_full_at_70_percent(line):
    return filling(line, line.rng.uniform(0.65, 0.75), lambda: 6e4)


def cache_of_uneven_entries(line):
    return filling(line, 0.15, lambda: line.rng.expovariate(1 / 6e4) + 1)


def cache_of_random_keys(line):
    keys, draws = set(), line.rng.uniform(3, 6) * 600 / line.ticks
    for tick in range(line.ticks):
        for _ in range(int((tick + 1) * draws) - int(tick * draws)):
            key = line.rng.randrange(600)
            if key not in keys:
                keys.add(key)
                line.add(1e4)
        yield


def flushing(line, period):
    phase = line.rng.randrange(period)
    for tick in range(line.ticks):
        if (tick + phase) % period == 0:
            line.drop()
        yield line.add(3e6 / period)


def frequent_flushes(line):
    return flushing(line, line.ticks // line.rng.randint(6, 30))


def rare_flushes(line):
    return flushing(line, int(line.ticks * line.rng.uniform(0.25, 0.45)))


def start_up(line):
    for passed in line.run():
        yield line.add(1e5) if passed < 0.05 else None


def one_step(line):
    at = line.rng.randrange(line.ticks)
    for tick in range(line.ticks):
        yield line.add(8e6) if tick == at else None


def spike(line):
    start = line.rng.uniform(0.2, 0.9)
    for passed in line.run():
        yield line.add(1e6) if start < passed < start + 0.04 else line.drop()


def requests_in_flight(line):
    for _ in line.run():
        line.drop(line.rng.randrange(20))
        for _ in range(line.rng.randrange(6)):
            line.add(line.rng.uniform(1e4, 2e5))
        yield


LEAKS = (
    steady, bursty, random_bursts, from_half_way, in_the_last_fifth, growing_list,
    realloc_doubling, under_a_sawtooth, beside_a_cache_ten_times_larger,
)
HARMLESS = (
    cache_full_early, cache_full_at_70_percent, cache_of_uneven_entries, cache_of_random_keys,
    frequent_flushes, rare_flushes, start_up, one_step, spike, requests_in_flight,
)


def make_run(seed):
    rng, capture = random.Random(seed), Capture()
    ticks, ending = rng.choice((120, 300, 900)), ENDINGS[seed % len(ENDINGS)]
    lines = [Line(capture, shape.__name__, rng, ticks) for shape in LEAKS + HARMLESS]
    for _ in zip(*(shape(line) for shape, line in zip(LEAKS + HARMLESS, lines))):
        capture.tick()
    steps = {"exit": 0, "idle tail": ticks, "frees at exit": 1, "frees slowly": ticks // 10}[ending]
    for left in reversed(range(steps)):
        for line in lines if ending != "idle tail" else ():
            line.drop(len(line.held) * left // (left + 1))
        capture.tick()
    return capture.bytes()


def score(seeds):
    """For each shape, in how many of the runs it was called growing."""
    called = collections.Counter({shape.__name__: 0 for shape in LEAKS + HARMLESS})
    for seed in seeds:
        report = subprocess.check_output([TRACEKIT, "leaks", "--json", "-"], input=make_run(seed))
        sites = json.loads(report)["sites"]
        called.update(site["function"] for site in sites if site["verdict"] == "growing")
    return called


if __name__ == "__main__":
    first = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    for name, count in score(range(first, first + RUNS)).items():
        print(f"| {name.replace('_', ' ')} | {count} |")
