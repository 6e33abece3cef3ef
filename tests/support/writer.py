"""Writes memray captures (format 11) whose content a test chooses."""

import struct

MALLOC, FREE, MMAP, MUNMAP, PYMALLOC, PYMALLOC_FREE = 1, 2, 10, 11, 12, 15
START_MS = 1_700_000_000_000


def unsigned(number):
    out = bytearray()
    while number >= 0x80:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes(out + bytes([number]))


def signed(number):
    return unsigned(number * 2 if number >= 0 else -number * 2 - 1)


def text(value):
    return (value if isinstance(value, bytes) else value.encode()) + b"\0"


def frames(spec):
    """"main>load:7" gives [("main", "app.py", 1), ("load", "app.py", 7)]; lists pass through."""
    if not isinstance(spec, str):
        return list(spec)
    parts = (part.partition(":") for part in spec.split(">") if part)
    return [(name, "app.py", int(line or 1)) for name, _, line in parts]


class Capture:
    def __init__(self, pid=100, start_ms=0, command="app.py", traced=True, native=False):
        self.pid, self.start_ms, self.command = pid, START_MS + start_ms, command
        self.traced, self.native = traced, native
        self.body = bytearray()
        self.running = {"address": 0, "frame": 0, "line": 0, "native": 0, "ip": 0}
        self.frame_ids, self.stacks, self.nodes = {}, {}, {}
        self.events = self.now_ms = 0
        self.next_address = 1 << 20
        self.thread(1)

    def delta(self, name, value):
        change, self.running[name] = value - self.running[name], value
        return signed(change)

    def thread(self, tid, name=None):
        self.body += b"\x0c" + struct.pack("<Q", tid)
        self.stack = self.stacks.setdefault(tid, [])
        if name:
            self.body += b"\x0a" + text(name)

    def enter(self, spec):
        """A fourth member of a frame, if true, says that it is not an entry frame."""
        wanted = frames(spec)
        while self.stack != wanted[: len(self.stack)]:
            self.stack.pop()
            self.body += b"\x09"
        for frame in wanted[len(self.stack):]:
            if frame not in self.frame_ids:
                self.frame_ids[frame] = len(self.frame_ids) + 1
                self.body += b"\x13" if any(frame[3:]) else b"\x03"
                self.body += self.delta("frame", self.frame_ids[frame])
                self.body += text(frame[0]) + text(frame[1]) + self.delta("line", frame[2])
            self.body += b"\x04" + self.delta("frame", self.frame_ids[frame])
            self.stack.append(frame)

    def images(self, *images):
        """Each is (path, bias, [(address, size)])."""
        self.body += b"\x06"
        for path, bias, segments in images:
            self.body += b"\x07" + text(path) + unsigned(len(segments)) + struct.pack("<Q", bias)
            for address, size in segments:
                self.body += b"\x08" + struct.pack("<Q", address) + unsigned(size)

    def native_node(self, addresses):
        node = 0
        for address in addresses:
            if (node, address) not in self.nodes:
                self.nodes[node, address] = len(self.nodes) + 1
                self.body += b"\x05" + self.delta("ip", address) + self.delta("native", node)
            node = self.nodes[node, address]
        return node

    def allocate(self, spec, size, allocator=MALLOC, native=()):
        self.enter(spec)
        node = self.native_node(native)
        address = self.next_address
        self.next_address += size + 16 if allocator == MMAP else 16
        self.body += bytes([allocator << 4 | (2 if node else 1)]) + self.delta("address", address)
        self.body += unsigned(size) + (self.delta("native", node) if node else b"")
        self.events += 1
        return address

    def free(self, address, allocator=FREE):
        self.body += bytes([allocator << 4 | 1]) + self.delta("address", address)
        self.events += 1

    def unmap(self, address, size):
        self.free(address, MUNMAP)
        self.body += unsigned(size)

    def tick(self, ms=10, rss=50_000_000):
        self.now_ms += ms
        self.body += b"\x0b" + unsigned(rss) + unsigned(self.now_ms)

    def bytes(self, killed=False, version=11):
        events, end_ms = (0, 0) if killed else (self.events, self.now_ms)
        header = b"memray\0" + struct.pack("<iBB", version, self.native, 0)
        header += struct.pack("<QQqq", events, 0, self.start_ms, self.start_ms + end_ms)
        header += text(self.command) + struct.pack("<iQQBB", self.pid, 1, 0, 1, self.traced)
        return header + self.body + (b"" if killed else b"\x10") + bytes(4096)
