"""Labels from tracekit_label(), and from the variable in which pytest names the running test."""

import os
import subprocess
import sys

from tests.cli import test_record_format as trace
from tests.cli.test_record_python import PythonCase
from tests.support.recording import RecordingCase, build

LABEL = 78
# What pytest does around each test.
RUNNER = """
import os, subprocess, sys, threading
def run(name, *phases):
    for phase, work in zip(("setup", "call", "teardown"), phases + (int, int)):
        os.environ["PYTEST_CURRENT_TEST"] = f"{name} ({phase})"
        work()
    del os.environ["PYTEST_CURRENT_TEST"]
def take(megabytes):
    return lambda: len(bytes(megabytes * 10**6))
"""


def peaks(case, key, *words, unit=1):
    rows = case.json("peak", "--json", "--each", key, *words)["rows"]
    return {row["name"]: round(row["peak_bytes"] / unit) for row in rows}


class Header(RecordingCase):
    def run_case(self, *words, flags=()):
        return self.record(*flags, "--", build("record_labels.c"), *words)

    def test_it_does_nothing_outside_a_recording(self):
        subprocess.run([build("record_labels.c"), "values"], check=True)

    def test_a_label_holds_until_it_is_changed_or_taken_away(self):
        self.run_case("values")
        self.assertEqual(peaks(self, "job"), {"a": 8000, "b": 2000})
        self.assertEqual(peaks(self, "user"), {"ann": 30_000})
        self.assertEqual(self.total("take", "--leaks", "--label", "job=b"), 2000)

    def test_it_is_a_threads_own_and_passes_to_threads_and_forks_but_not_programs(self):
        self.run_case("inherited", flags=["--follow-fork"])
        words = "--workers", "--focus", "take"
        self.assertEqual(peaks(self, "job", *words, unit=1e6), {"parent": 5, "own": 2})
        self.assertEqual(peaks(self, "side", *words, unit=1e6), {"child": 4})

    def test_long_values_stay_apart_and_whole_characters(self):
        self.run_case("long_values")
        rows = peaks(self, "job")
        self.assertEqual(sorted(rows.values()), [1000, 2000])
        for name in rows:
            self.assertRegex(name, r"^é{2039}\.\.[0-9a-f]{16}$")

    def test_a_key_too_many_is_a_gap(self):
        for keys, status in ((15, 0), (16, 3)):
            self.run_case("many_keys", keys)
            done = self.run_tool("peak", "--each", "k14", "--fail-on-peak", "1000", status=status)
        self.assertIn("labels were dropped", done.stderr)

    def test_a_window_has_the_labels_from_before_it(self):
        self.run_case("before_window", flags=["--delay", "50ms"])
        self.assertEqual(list(peaks(self, "job")), ["early"])

    def test_cpu_samples_have_labels(self):
        self.run_case("computing", flags=["--cpu"])
        self.assertGreater(self.total("spin", "--label", "job=sum"), 0)

    def test_a_gate_does_not_pass_on_no_rows(self):
        self.run_case("inherited", flags=["--follow-fork"])
        done = self.run_tool("peak", "--workers", "--each", "side", "--label", "job=own",
                             "--fail-on-peak", "1GB", status=3)
        self.assertIn("the filters leave no stack", done.stderr)


class Tests(PythonCase):
    def run_tests(self, text, *flags, **options):
        self.write(RUNNER, "runner.py")
        return self.run_script("\n            from runner import *" + text, *flags, **options)

    def test_each_has_its_own_peak_over_its_phases_and_threads(self):
        text = """
            def threaded():
                thread = threading.Thread(target=take(30))
                thread.start(), thread.join()
            def isolated():
                saved = dict(os.environ)
                os.environ.clear()
                take(40)()
                os.environ.update(saved)
            kept = []
            run("t.py::fixture", lambda: kept.append(bytes(10**7)), take(5), kept.clear)
            run("t.py::odd[a (call) é|\\n]", int, take(20))
            run("t.py::threaded", int, threaded)
            run("t.py::isolated", int, isolated)
            take(90)()
        """
        for flags in ((), ("--sample", "16k")):
            self.run_tests(text, *flags)
            self.assertEqual(
                peaks(self, "test", unit=5e6),
                {"t.py::fixture": 3, "t.py::odd[a (call) é|\n]": 4, "t.py::threaded": 6,
                 "t.py::isolated": 8})
            failed = self.run_tool("peak", "--each", "test", "--fail-on-peak", "35MB", status=1)
            self.assertRegex(failed.stderr, r"FAILED: the peak is 40\.\d MB in test t.py::isolated")
            self.assertEqual(failed.stderr.count("FAILED"), 1)
            self.run_tool("peak", "--each", "test", "--fail-on-peak", "60MB")

    def test_children_count_for_their_test_and_no_other_value_is_recorded(self):
        self.run_tests("""
            os.environ["PYTEST_CURRENT_TESTS"] = os.environ["TOKEN"] = "hunter2"
            def fork():
                os.wait() if os.fork() else (take(20)(), os._exit(0))
            def spawn(megabytes):
                subprocess.run([sys.executable, "-S", "-c", f"bytes({megabytes} * 10**6)"])
            spawn(50)
            run("forks", int, fork)
            run("spawns", int, lambda: spawn(40))
        """, "--follow-fork", env=os.environ | {"PYTEST_CURRENT_TEST": "outer (call)"})
        self.assertEqual(peaks(self, "test", "--workers", unit=1e7), {"forks": 2, "spawns": 4})
        for name in ["out.bin", *self.children()]:
            self.assertNotRegex(self.run_tool("parse", name).stdout, "hunter2|LABEL.*outer")

    def test_workers_like_xdists_are_gated_or_missed_aloud(self):
        text = f"""
            subprocess.run([{sys.executable!r}, "-u", "-c",
                            "import sys;exec(eval(sys.stdin.readline()))"],
                           input=b"'from runner import *; run(1, int, take(20))'")
        """
        gate = "peak", "--each", "test", "--fail-on-peak", "10MB"
        self.run_tests(text)
        self.assertIn("--follow-fork and read with --workers",
                      self.run_tool(*gate, status=3).stderr)
        self.run_tests(text, "--follow-fork")
        self.assertIn("add --workers", self.run_tool(*gate, status=3).stderr)
        self.assertIn("in test 1", self.run_tool(*gate, "--workers", status=1).stderr)


class Records(RecordingCase):
    def test_a_threads_own_label_goes_before_the_shared_one(self):
        def block(thread, size):
            return trace.record(trace.THREAD, thread) + trace.record(trace.ALLOCATE, 32, size, 1, 0)

        self.write(trace.capture(
            trace.CALL, trace.record(LABEL, 7, b"k", b"own"), trace.record(LABEL, 0, b"k", b"all"),
            block(7, 1), block(8, 2), trace.record(LABEL, 7, b"", b""), block(7, 4),
            trace.record(LABEL, 0, b"k", b""), block(7, 8), trace.EXIT))
        self.assertEqual(peaks(self, "k"), {"own": 1, "all": 6})

    def test_the_recorders_table_of_stacks_is_not_unseen_memory(self):
        """As in a short pytest run, whose imports meet new stacks to its end."""
        for nodes, status in ((1000, 0), (1, 3)):
            turns = [trace.record(trace.CODE_NODE, 0, 0, 0, 1, turn) * nodes
                     + trace.record(trace.SNAPSHOT, turn * 10**8, 10**7 + turn * 128_000)
                     for turn in range(1, 61)]
            self.write(trace.capture(trace.CALL, trace.record(LABEL, 0, b"test", b"t"), trace.BLOCK,
                                     *turns, trace.record(trace.END, 6 * 10**9, 0, 0, b"")))
            self.run_tool("peak", "--each", "test", "--fail-on-peak", "1MB", status=status)

    def test_too_many_keys_are_refused(self):
        labels = [trace.record(LABEL, 7, b"k%d" % i, b"v") for i in range(16)]
        self.write(trace.capture(trace.CALL, trace.BLOCK, *labels, trace.EXIT))
        self.assertIn("limit of 15 labels", self.run_tool("summary", status=3).stderr)
