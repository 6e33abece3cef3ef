"""Times real programs alone, under `tracekit record`, with --sample, and under heaptrack."""

import argparse
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
import time
from typing import Callable, NamedTuple

from measure import HERE, TRACEKIT

QUERIES = """
create table orders(id integer primary key, customer, note, total);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 300000)
insert into orders select i, 'c' || (i * 7919 % 5000), hex(randomblob(20)), i % 977 from n;
create index by_customer on orders(customer, total);
select count(*) from (select customer, group_concat(upper(note)) from orders group by customer);
select count(distinct substr(note, 1, 6)) from orders;
"""
SOURCE = """
#include <map>
#include <regex>
bool matches(const std::map<std::string, std::string> &rules, const std::string &text) {
    return std::regex_search(text, std::regex(rules.at(text)));
}
"""
REDIS_LOAD = "-q -n 200000 -P 32 -r 100000 -t set,get,lpush,lpop,sadd,hset".split()


class Program(NamedTuple):
    command: list[str]
    drive: Callable[[], None] = lambda: None  # while it runs


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float  # of the program and its recorder together
    size: int


def quietly(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def redis(folder: pathlib.Path) -> Program:
    socket = folder / "redis.socket"

    def drive() -> None:
        deadline = time.monotonic() + 60
        while not socket.exists() and time.monotonic() < deadline:
            time.sleep(0.002)
        try:
            quietly("redis-benchmark", "-s", socket, *REDIS_LOAD)
        finally:
            quietly("redis-cli", "-s", socket, "shutdown", "nosave")

    command = ["redis-server", "--port", "0", "--unixsocket", str(socket), "--save", ""]
    return Program(command, drive)


def sqlite(folder: pathlib.Path) -> Program:
    return Program(["sqlite3", ":memory:", QUERIES])


def compiler(folder: pathlib.Path) -> Program:
    (folder / "rules.cc").write_text(SOURCE)
    quietly("c++", "-E", "-o", folder / "rules.ii", folder / "rules.cc")
    path = subprocess.check_output(["c++", "-print-prog-name=cc1plus"], text=True).strip()
    return Program([path, "-quiet", "-fpreprocessed", "-O1", "rules.ii", "-o", "rules.s"])


def threads(folder: pathlib.Path) -> Program:
    quietly("cc", "-O2", "-g", "-pthread", "-o", folder / "allocate", HERE / "allocate.c")
    return Program(["./allocate", "4", "1000000"])


PROGRAMS = {"redis": redis, "sqlite3": sqlite, "cc1plus": compiler, "threads": threads}
RECORDERS = {
    "plain": [],
    "sampled": [TRACEKIT, "record", "-q", "-o", "recorded", "--sample", "512KiB", "--"],
    "full": [TRACEKIT, "record", "-q", "-o", "recorded", "--"],
    "heaptrack": ["heaptrack", "-o", "recorded"],
}


def run(recorder: list[str], program: Program, folder: pathlib.Path) -> Run:
    start = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        command = recorder + program.command
        child = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        program.drive()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        size = 0
        for capture in folder.glob("recorded*"):
            size += capture.stat().st_size
            capture.unlink()
        if child.returncode:
            output.seek(0)
            raise ChildProcessError(f"failed: {' '.join(command)}\n{output.read().decode()}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, size)


def compare(name: str, recorders: list[str], runs: int) -> None:
    found: dict[str, list[Run]] = {recorder: [] for recorder in ["plain", *recorders]}
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        program = PROGRAMS[name](folder)
        for turn in range(runs):
            for recorder, results in found.items():
                if turn > 0 and recorder == "heaptrack":  # which can take a minute
                    continue
                try:
                    results.append(run(RECORDERS[recorder], program, folder))
                except ChildProcessError as failure:
                    if recorder != "heaptrack":
                        raise
                    print(failure)
    best = {recorder: Run(*map(min, zip(*done))) for recorder, done in found.items() if done}
    plain = best["plain"]
    for recorder, result in best.items():
        print(
            f"{name:8} {recorder:10} {result.seconds:6.2f} s {result.seconds / plain.seconds:6.2f}x"
            f"   CPU {result.cpu_seconds:6.2f} s {result.cpu_seconds / plain.cpu_seconds:6.2f}x"
            f" {result.size / 1e3:10,.0f} kB", flush=True,
        )


def main() -> None:
    others = list(RECORDERS)[1:]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    parser.add_argument("--recorders", nargs="+", choices=others, default=others)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    for tool in "heaptrack", "redis-server", "redis-benchmark", "sqlite3":
        if not shutil.which(tool):
            sys.exit(f"{tool} is not installed; `make setup bench` installs it")
    print(f"The least of {args.runs} runs (heaptrack: one), censuses included")
    for name in args.programs:
        compare(name, args.recorders, args.runs)


if __name__ == "__main__":
    main()
