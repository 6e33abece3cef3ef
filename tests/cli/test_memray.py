"""Real captures of every format, and files as users really have them."""

import collections
import gzip
import json
import struct
import subprocess

from tests.support.case import FIXTURES, Case
from tests.support.writer import Capture


def sample():
    capture = Capture()
    capture.allocate("main>keep", 1000)
    capture.tick()
    capture.free(capture.allocate("main>spike", 5000))
    capture.tick()
    return capture


class RealCaptures(Case):
    def test_peak_and_leaks_equal_memrays_in_every_format(self):
        answers = sorted((FIXTURES / "memray").glob("*.expected.json.gz"))
        self.assertGreater(len(answers), 40)
        for answer in answers:
            name = answer.name.replace(".expected.json.gz", ".bin")
            self.fixture(f"memray/{name}", name)
            expected = json.loads(gzip.decompress(answer.read_bytes()))
            for metric in ("peak", "leaks"):
                with self.subTest(name=name, metric=metric):
                    difference = collections.Counter()
                    for stack in expected[metric]["stacks"]:
                        key = tuple(map(tuple, stack["frames"]))
                        difference[key, "bytes"] += stack["bytes"]
                        difference[key, "count"] += stack.get("true_count", stack["count"])
                    for frames, value, count in self.export(
                        name, "--metric", metric, "--all-frames"
                    ):
                        key = tuple(
                            (f["function"], f["file"], f["line"])
                            for f in frames
                            if f["kind"] == "python"
                        )
                        difference[key, "bytes"] -= value
                        difference[key, "count"] -= count
                    self.assertEqual({k: n for k, n in difference.items() if n}, {})

    def test_only_killed_captures_are_incomplete(self):
        for version in range(6, 14):
            for kind in ("plain", "killed"):
                self.fixture(f"memray/v{version:02}-{kind}.bin")
                info = self.json("info", "--json")
                self.assertEqual(info["complete"], kind == "plain")
                self.assertGreater(info["duration_seconds"], 0.09)

    def test_an_aggregated_capture_names_what_it_cannot_give(self):
        self.fixture("memray/v12-aggregate.bin")
        self.assertIn(
            "aggregated capture only has peak, leaks",
            self.refused("transform", "json", "--metric", "allocated"),
        )
        self.assertIn("whole run only", self.refused("transform", "json", "--from", "0.01"))

    def test_surviving_objects_are_the_same_in_both_kinds_of_file(self):
        self.fixture("memray/v13-objects.bin", "all.bin")
        self.fixture("memray/v13-objects-aggregate.bin", "totals.bin")
        counts = [
            sum(self.stacks(name, "--metric", "objects").values())
            for name in ("all.bin", "totals.bin")
        ]
        self.assertGreater(counts[0], 0)
        self.assertEqual(counts[0], counts[1])

    def test_parse_prints_each_record(self):
        self.write(sample())
        lines = self.run_tool("parse").stdout.splitlines()
        self.assertIn("FRAME id=2 line=1 entry=1 function=keep file=app.py", lines)
        self.assertIn("SNAPSHOT ms=20 rss=50000000", lines)
        self.assertEqual(sum(line.startswith("ALLOCATION") for line in lines), 3)
        self.assertEqual(lines[-1], "TRAILER")


class Wrappers(Case):
    def test_compressed_renamed_and_piped_files_give_the_same(self):
        bare = sample().bytes()
        expected = {"main>keep": 1000, "main>spike": 5000}
        lz4 = subprocess.check_output(["lz4", "-c"], input=bare)
        for content in (
            bare,
            lz4,
            gzip.compress(lz4),
            gzip.compress(bare[:70]) + gzip.compress(bare[70:]),
            subprocess.check_output(["zstd", "-c"], input=bare),
        ):
            self.assertEqual(self.stacks(self.write(content, "notes.txt")), expected)
            self.assertEqual(self.stacks("-", input=content), expected)


class BadInput(Case):
    def test_each_unreadable_file_has_its_own_message(self):
        good = sample().bytes()
        narrow = good[:13] + struct.pack("<IIqq", 3, 2, 1_700_000_000_000, 0) + good[45:]
        for content, words in (
            (b"", "is empty"),
            (bytes.fromhex("04224d184040c000000000"), "is empty"),
            (b"\x89PNG\r\n\x1a\n" + bytes(range(200)), "not a capture"),
            (sample().bytes(version=14), "version 14 is not supported"),
            (sample().bytes(version=0x0B000000), "big-endian"),
            (narrow, "32-bit"),
            (good[:30], "cut short, in the memray header"),
        ):
            with self.subTest(words):
                self.write(content)
                self.assertRegex(self.refused("flamegraph"), f"out.bin: .*{words}")
                self.assertEqual(list(self.folder.rglob("*tracekit-*.*")), [])

    def partial(self, content, words, status):
        self.write(content)
        for _ in ("first read", "store reused"):
            done = self.run_tool("info", "--json", status=status)
            self.assertRegex(done.stderr, f"out.bin: incomplete: .*{words}")
            self.assertFalse(json.loads(done.stdout)["complete"])
        return json.loads(done.stdout)

    def test_a_killed_run_drops_its_half_record_and_ends_at_its_last_snapshot(self):
        capture = sample()
        capture.body += b"\x11\x80"
        info = self.partial(capture.bytes(killed=True), "killed", 0)
        self.assertEqual((info["peak_bytes"], info["duration_seconds"]), (6000, 0.02))

    def test_a_truncated_file_is_reported_up_to_the_cut(self):
        content = sample().bytes().rstrip(b"\0")
        info = self.partial(content[:-3], "cut short at byte", 3)
        self.assertEqual(info["peak_bytes"], 6000)

    def test_an_invalid_record_gives_its_offset_and_the_share_read(self):
        capture = sample()
        offset = len(capture.bytes(killed=True)) - 4096
        capture.body += b"\x0d"
        capture.allocate("main>lost", 1_000_000)
        info = self.partial(capture.bytes(), f"record type 0x0d at byte {offset}, about 4%", 3)
        self.assertEqual(info["peak_bytes"], 6000)

    def test_a_hole_of_zeros_is_not_taken_for_the_end(self):
        capture = sample()
        capture.body += bytes(1 << 20)
        capture.allocate("main>lost", 1)
        self.partial(capture.bytes(killed=True), "zeros interrupts", 3)

    def test_an_absurd_segment_count_is_an_ordinary_fault(self):
        capture = sample()
        capture.body += b"\x06\x07lib.so\0" + b"\xff" * 8 + b"\x01" + bytes(range(1, 9)) + b"\x06"
        self.partial(capture.bytes(), "number of segments", 3)

    def test_no_record_may_stand_in_for_a_segment(self):
        segment = b"\x08" + bytes(range(1, 9)) + b"\x10"
        for between, after in (0, b""), (100, b""), (100, segment):
            with self.subTest(allocations=between, after=after):
                capture = sample()
                capture.body += b"\x06\x07lib.so\0\x02" + bytes(range(1, 9)) + segment
                for _ in range(between):
                    capture.allocate("main>spike", 9000)
                capture.body += after
                info = self.partial(capture.bytes(), "number of segments", 3)
                self.assertEqual(info["peak_bytes"], 6000)
                self.run_tool("parse", status=3)

    def test_a_capture_with_no_allocations_is_valid(self):
        capture = Capture(traced=False)
        capture.body.clear()
        self.write(capture)
        self.assertTrue(self.json("info", "--json")["complete"])
        self.assertEqual(self.stacks(), {})
        self.run_tool("flamegraph")

    def test_names_reach_a_terminal_and_json_escaped(self):
        capture = Capture(command="run \x1b[2J")
        capture.allocate([(b"f\xff\x1b", "app.py", 1)], 10)
        self.write(capture)
        self.assertEqual(self.stacks(), {"f\\xff\x1b": 10})
        for words in (
            ["info"],
            ["parse"],
            ["transform", "folded", "-o-"],
            ["sql", "select * from peak"],
        ):
            self.assertNotIn("\x1b", self.run_tool(*words).stdout)
