"""The capture format of `tracekit record`: the frozen fixtures, and files that are not whole."""

import gzip
import struct
import subprocess

from tests.support.case import FIXTURES, Case

ALLOCATE, FREE, MAP, UNMAP, THREAD, SAMPLE, NATIVE_NODE, CODE_NODE, CUT_NODE = range(1, 10)
SEGMENT, SNAPSHOT = 10, 11
RUN, PROGRAM, IMAGE, CODE, THREAD_NAME, END, GAP = range(64, 71)
MAGIC = b"\x89TKCAP\r\n"
NO_NATIVE = "--sysroot", ".", "--hide", r"\+0x"


def field(value: int | bytes) -> bytes:
    if isinstance(value, bytes):
        return field(len(value)) + value
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + field(value >> 7)


def record(tag: int, *fields: int | bytes) -> bytes:
    """Written from docs/capture-format.md, without the project's own encoder."""
    body = b"".join(map(field, fields))
    return bytes([tag]) + (field(body) if tag >= RUN else body)


def capture(*records: bytes, content: int = 1) -> bytes:
    start = record(RUN, content, 42, 0, 0, 0) + record(PROGRAM, b"app\0-x\0")
    return MAGIC + struct.pack("<I", 2) + start + b"".join(records)


CALL = record(CODE, 3, b"f", b"s") + record(CODE_NODE, 0, 0, 0, 1, 0)
BLOCK = record(ALLOCATE, 32, 100, 1, 0)
EXIT = record(END, 5, 0, 0, b"")


class Fixtures(Case):
    def test_a_heap_capture(self):
        self.fixture("tracer/v1-heap.bin")
        self.assertEqual(
            self.stacks("--leaks", *NO_NATIVE, "--focus", "store_orders|report_error"),
            {"main>store_orders>store_orders>store_orders": 50_000, "main>report_error": 700},
        )
        info = self.json("info", "--json")
        self.assertEqual((info["complete"], info["leaked_bytes"]), (True, 54_796))
        process = info["processes"][0]
        self.assertEqual(
            (process["format"], process["format_version"], process["command"]),
            ("tracekit", 1, "./interpreter orders.tiny"),
        )
        dump = self.run_tool("parse").stdout
        self.assertIn("CODE line=8 name=store_orders file=orders.tiny\n", dump)

    def test_a_cpu_capture(self):
        self.fixture("tracer/v1-cpu.bin")
        self.assertEqual(sum(self.stacks("--metric", "samples").values()), 10)
        self.assertEqual(sum(self.stacks().values()), 100_000_000)

    def test_a_capture_of_mappings(self):
        self.fixture("tracer/v1-mappings.bin")
        self.assertEqual(sorted(self.stacks("--leaks").values()), [7 << 16, 20 << 16])

    def test_other_wrappings_read_the_same(self):
        expected = self.stacks(self.fixture("tracer/v1-heap.bin"))
        bare = subprocess.check_output(["lz4", "-dc", FIXTURES / "tracer/v1-heap.bin"])
        for content in bare, gzip.compress(bare):
            self.assertEqual(self.stacks("-", input=content), expected)


class Records(Case):
    def test_what_a_later_writer_may_add_is_passed_over(self):
        longer = record(CODE, 3, b"f", b"s", 7, b"more") + record(CODE_NODE, 0, 0, 0, 1, 0)
        self.write(capture(record(200, b"news"), longer, record(ALLOCATE, 32, 100, 1, 99), EXIT))
        self.assertEqual(self.stacks(), {"f": 100})
        self.assertIn("UNKNOWN tag=200\n", self.run_tool("parse").stdout)

    def test_a_fault_is_named_and_what_came_before_is_kept(self):
        for fault, cause in (
            (record(ALLOCATE, 32, 1, 2, 0), "stack node 2 is not defined"),
            (record(CUT_NODE, 1 << 40), "stack node 1099511627776 is not defined"),
            (record(NATIVE_NODE, 0, 1, 0), "image 1 is not defined"),
            (record(CODE_NODE, 0, 0, 0, 2, 0), "code 2 is not defined"),
            (record(SEGMENT, 0, 1), "a segment has no image"),
            (record(ALLOCATE, 32, 1 << 60, 1, 0), "address or size is impossible"),
            (record(FREE, 31), "address or size is impossible"),
            (record(SAMPLE, 1, 1, 1), "a CPU sample, but those were not recorded"),
            (record(SNAPSHOT, 1 << 63, 0), "time or size is impossible"),
            (record(IMAGE, 0, 100), "shorter than its fields"),
            (bytes([IMAGE]) + field(1 << 50), "longer than the limit"),
            (record(RUN, 1, 1, 0, 0, 0), "a second run"),
            (record(PROGRAM, b"") * 1024, "limit of 1,024 programs"),
            (record(GAP, 7, 1, b"") * 257, "limit of 256 gaps"),
            (record(50), "unknown record type 50"),
            (EXIT + b"x", "data follows the end"),
            (BLOCK[:-1], "cut short"),
        ):
            with self.subTest(cause):
                content = capture(CALL, BLOCK, fault)
                done = self.run_tool("stats", "--json", "-o", "-", "-", input=content, status=3)
                self.assertIn('"total_bytes_allocated": 100,', done.stdout)
                self.assertRegex(done.stderr, f"standard input: .*{cause}.* at byte")

    def test_a_stack_past_the_limit_is_refused(self):
        low = [bytes([CUT_NODE, i & 0x7F | 0x80, i >> 7 | 0x80]) for i in range(1 << 14)]
        chain = b"".join(bytes([high]).join([*low, b""]) for high in range(65))
        done = self.run_tool("info", "-", input=capture(chain), status=3)
        self.assertIn("deeper than the limit of 1,048,576 frames", done.stderr)

    def test_a_bad_header_is_an_error(self):
        for content, cause in (
            (MAGIC + struct.pack("<I", 3), "version 3, and this tracekit reads versions 1 to 2"),
            (MAGIC[:5], "cut short, in the tracekit header"),
            (capture(content=0), "does not describe a run"),
        ):
            self.assertRegex(self.refused("info", self.write(content)), f"out.bin: .*{cause}")

    def test_a_gap_is_told_and_its_kind_decides_what_follows(self):
        for kinds, complete, status in (
            ((0, 1, 2, 3, 99), False, 3), ((4, 5, 6), True, 3), ((7,), True, 0)
        ):
            for kind in kinds:
                with self.subTest(kind):
                    content = capture(CALL, BLOCK, record(GAP, kind, 2, b"two got away"), EXIT)
                    gate = "leaks", "-", "--json", "--fail-on-leaked", "1MB"
                    report = self.json(*gate, input=content, status=status)
                    self.assertEqual(report["complete"], complete)
                    self.assertIn("standard input: two got away", report["warnings"])

    def test_each_ending_is_told(self):
        for ending, words in (
            (b"", "the recorder is still running"),
            (record(END, 5, 2, 9, b""), "ended by signal 9"),
            (record(END, 5, 4, 0, b"no room"), "stopped early: no room"),
        ):
            self.assertIn(words, self.run_tool("info", "-", input=capture(ending)).stderr)
