"""Inputs at and past the stated limits, under caps on memory and time; surroundings that fail."""

import os
import resource
import signal
import subprocess

from tests.support import captures
from tests.support.case import TRACEKIT, Case
from tests.support.writer import Capture, text


def zstd(data, times=1):
    for _ in range(times):
        data = subprocess.run(["zstd", "-q"], input=data, stdout=subprocess.PIPE, check=True).stdout
    return data


class Capped(Case):
    """AddressSanitizer cannot run with its address space limited, so it enforces the cap itself."""

    cap_mb = 500

    def run_tool(self, *words, **options):
        cap = f"hard_rss_limit_mb={self.cap_mb}:quarantine_size_mb=8"
        options["env"] = dict(os.environ, ASAN_OPTIONS=cap)
        options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        return super().run_tool(*words, **options)

    def assert_stops(self, tail, reason):
        """What came before the limit is still reported."""
        capture = Capture()
        capture.allocate("main", 7)
        capture.body += tail
        self.write(capture)
        done = self.run_tool("info", "--json", status=3)
        self.assertRegex(done.stderr, f"out.bin: incomplete: .*{reason}.* at byte")
        self.assertIn('"peak_bytes": 7,', done.stdout)


class Limits(Capped):
    def test_a_name_of_a_megabyte_is_the_longest(self):
        capture = Capture()
        capture.allocate([("f" * (2**20 - 1), "app.py", 1)], 7)
        self.write(capture)
        self.assertEqual(list(self.stacks().values()), [7])
        self.assertLess(len(self.run_tool("flamegraph", "-o", "-").stdout), 200_000)
        self.assert_stops(b"\x0a" + text("t" * (2**20 + 1)), "limit")

    def test_a_stack_may_be_a_million_deep(self):
        self.assert_stops(b"\x04\x00" * 2**20, "deeper than the limit of 1,048,576 frames")

    def test_a_million_threads_are_the_most(self):
        self.cap_mb = 1000  # under the sanitizer, they take more than the usual cap
        switches = b"".join(b"\x0c" + tid.to_bytes(8, "little") for tid in range(2, 2**20 + 2))
        self.assert_stops(switches, "limit of 1,048,576 threads")

    def test_an_impossible_size_is_refused(self):
        self.assert_stops(b"\x11\x02" + b"\xff" * 8 + b"\x01", "larger than 281.5 TB")

    def test_compression_inside_compression_cannot_go_on_for_ever(self):
        start = Capture().bytes(killed=True).rstrip(b"\0") + bytes(7)
        self.write(zstd(zstd(start) + zstd(b"\x21\x02\x21\x01" * 2**20) * 100_000, times=2))
        self.assertIn("limit of 40,000 times", self.run_tool("info", status=3).stderr)
        self.write(zstd(Capture().bytes(), times=4))
        self.assertIn("limit of 3 layers", self.refused("info"))

    def test_ten_million_temporaries_take_no_memory(self):
        capture = Capture()
        capture.free(capture.allocate("main", 8))
        capture.body += b"\x11\x00\x08\x21\x00" * 9_999_999
        self.write(capture)
        self.assertEqual(self.export("--metric", "temporary")[0][1:], (80_000_000, 10_000_000))


class Surroundings(Case):
    def test_a_closed_pipe_ends_it_quietly(self):
        self.write(captures.service())
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as closed:
            done = self.run_tool("flamegraph", "-o", "-", stdout=closed, status=-signal.SIGPIPE)
        self.assertEqual(done.stderr, "")

    def test_a_read_only_folder_is_left_as_it_is(self):
        capture = self.write(captures.service(), "locked/out.bin")
        capture.parent.chmod(0o555)
        self.addCleanup(capture.parent.chmod, 0o755)
        as_owner = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
        command = [*as_owner, TRACEKIT, "flamegraph", capture]
        written = subprocess.check_output(command, cwd=self.folder)
        self.assertEqual(written, b"Wrote tracekit-flamegraph-out.html\n")
        self.assertEqual(os.listdir(capture.parent), ["out.bin"])

    def test_a_capture_that_is_still_being_written_is_read_anew_each_time(self):
        capture = Capture()
        capture.allocate("main", 1)
        capture.tick()
        path = self.write(capture.bytes(killed=True))
        self.assertEqual(self.stacks(), {"main": 1})
        before = path.stat()
        capture.allocate("main", 2)
        capture.tick()
        with open(path, "r+b") as mapped:  # as memray does, into the zeros that it reserved
            mapped.write(capture.bytes(killed=True)[: before.st_size])
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertEqual(self.stacks(), {"main": 3})
        self.assertFalse(self.json("info", "--json")["complete"])

    def test_a_peak_is_found_with_no_snapshot_near_it(self):
        for ticks_before, ticks_after in ((0, 0), (0, 3), (3, 0)):
            capture = Capture()
            for _ in range(ticks_before):
                capture.tick()
            capture.free(capture.allocate("main>spike", 999))
            for _ in range(ticks_after):
                capture.tick()
            self.write(capture)
            self.assertEqual(self.stacks(), {"main>spike": 999})
            self.assertIn("</html>", self.run_tool("flamegraph", "--temporal", "-o", "-").stdout)

    def test_one_line_reached_by_two_paths_is_one_row_and_frees_are_not_allocations(self):
        capture = Capture()
        capture.free(capture.allocate("a>line", 10))
        capture.allocate("b>line", 5)
        self.write(capture)
        stats = self.json("stats", "--json", "-o", "-")
        self.assertEqual(
            stats["top_allocations_by_size"], [{"location": "line:app.py:1", "size": 15}]
        )
        [process] = self.json("info", "--json")["processes"]
        self.assertEqual((process["allocations"], process["frees"]), (2, 1))


class SeveralInputs(Case):
    def test_equal_bytes_from_two_runs_count_twice(self):
        for name in ("a", "b"):
            self.write("main;work 10\n#<Class:Order>;find 5\n", name)
        self.assertEqual(self.stacks("a", "b"), {"main>work": 20, "#<Class:Order>>find": 10})

    def test_a_block_freed_again_and_again_cannot_wrap_the_temporary_total(self):
        capture = Capture()
        block = capture.allocate("main", 2**48)
        for _ in range(2**15):
            capture.free(block)
        self.assertIn("limit of 4 EB", self.refused("summary", self.write(capture)))

    def test_sums_that_would_wrap_are_refused(self):
        for name in ("a", "b"):
            self.write(f"{name} {2**62}\n", name)
        self.assertIn("b: with the other captures", self.refused("summary", "a", "b"))

    def test_a_capture_without_the_metric_is_named_and_passes_no_gate(self):
        self.write(captures.service())
        self.write("main;work 10\n", "cpu")
        done = self.run_tool("leaks", "out.bin", "cpu", "--fail-on-leaked", "1GB", status=3)
        self.assertIn("cpu has no metric 'leaks'", done.stderr)

    def test_no_output_replaces_the_suppressions_or_a_log(self):
        self.write(captures.service())
        rules = self.write("leak:cache\n", "rules")
        self.refused("leaks", "--suppressions", rules, "-f", "-o", rules)
        self.assertEqual(rules.read_text(), "leak:cache\n")
        with open(rules, "a") as log:
            self.run_tool("summary", "-f", "-o", "/dev/fd/1", stdout=log)
        self.assertRegex(rules.read_text(), "^leak:cache\nout.bin: ")
