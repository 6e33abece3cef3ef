"""Starts programs to attach to, and tells what attaching has left in them."""

import array
import ctypes
import os
import pathlib
import platform
import subprocess

PTRACE_SEIZE = 0x4206


def obstacle() -> str:
    """Why a process cannot attach to its sibling here, or "" if it can."""
    if platform.machine() != "x86_64":
        return "attaching needs x86-64"
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as target:
        prober = os.fork()
        if prober == 0:
            os._exit(ctypes.CDLL(None).ptrace(PTRACE_SEIZE, target.pid, None, None) != 0)
        return "this system forbids ptrace" if os.waitpid(prober, 0)[1] else ""


def status(pid: int) -> dict[str, str]:
    lines = pathlib.Path(f"/proc/{pid}/status").read_text().splitlines()
    return dict(line.split(":\t", 1) for line in lines if ":\t" in line)


def mappings(pid: int) -> list[tuple[range, str, str]]:
    """(addresses, permissions, path) of each that has a file."""
    rows = [line.split() for line in pathlib.Path(f"/proc/{pid}/maps").read_text().splitlines()]
    return [(range(*(int(end, 16) for end in row[0].split("-"))), row[1], row[5])
            for row in rows if len(row) > 5 and row[5].startswith("/")]


def diverted(pid: int, only: str = "") -> list[str]:
    """The binaries, of those whose paths have `only`, with a pointer to the recorder's code."""
    mapped = mappings(pid)
    code = [span for span, mode, path in mapped if "libtracekit" in path and "x" in mode]
    found = set()
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for span, mode, path in mapped if code else []:
            if mode in ("r--p", "rw-p") and only in path and "libtracekit" not in path:
                words = array.array("Q", os.pread(memory.fileno(), len(span), span.start))
                # A symbol table has offsets from its binary's start.
                base = min(other.start for other, _, name in mapped if name == path)
                if any(word in code[0] or (span.start == base and "libc.so" in path
                                           and (base + word) % 2**64 in code[0])
                       for word in set(words)):
                    found.add(os.path.basename(path))
    return sorted(found)


def state(pid: int) -> dict[str, object]:
    """What attaching and leaving must not change."""
    now = status(pid)
    timers = pathlib.Path(f"/proc/{pid}/timers")
    names = "Threads", "TracerPid", "SigPnd", "ShdPnd", "SigBlk", "SigIgn", "SigCgt"
    return {**{name: now[name] for name in names},
            "descriptors": sorted(os.listdir(f"/proc/{pid}/fd")),
            "timers": timers.read_text() if timers.exists() else "",
            "segments": [path for _, _, path in mappings(pid) if path.startswith("/SYSV")],
            "diverted": diverted(pid)}
