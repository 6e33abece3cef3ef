"""`record --delay` and `--duration`."""

import contextlib
import functools
import subprocess
import sys

from tests.support import attaching
from tests.support.case import TRACEKIT
from tests.support.recording import RecordingCase, build

SCRIPT = """
import os, sys, time
KEPT = []
def early(): KEPT.append(bytes(100))
def middle(): KEPT.append(bytes(200))
early()
while not os.path.getsize("out.bin"): time.sleep(0.001)
for _ in range(1000): middle()
while not os.path.exists("go"): time.sleep(0.001)
sys.exit(7)
"""


def in_window(test):
    """A window goes by the clock, so a program on a loaded machine may miss a short one."""
    @functools.wraps(test)
    def run(self):
        with contextlib.suppress(AssertionError):
            return test(self, ("--delay", "200ms", "--duration", "500ms"))
        self.setUp()
        test(self, ("--delay", "5s", "--duration", "5s"))
    return run


class Window(RecordingCase):
    @contextlib.contextmanager
    def after_window(self, *words):
        """The body runs once the window has ended, while the program is still running."""
        with subprocess.Popen([TRACEKIT, "record", *words], cwd=self.folder, text=True,
                              stderr=subprocess.PIPE) as recorder:
            try:
                self.assertIn("wrote out.bin", recorder.stderr.readline())
                self.assertIsNone(recorder.poll())
                yield
            finally:
                self.write("", "go")
        self.assertEqual(recorder.returncode, 7)

    @in_window
    def test_the_capture_has_the_window_alone_and_is_complete_at_its_end(self, window):
        with self.after_window(*window, build("record_window.c"), "busy"):
            report = self.json("leaks", "--json")
            self.assertTrue(report["complete"])
            self.assertIn("is a window, with only a part of the run", report["warnings"][0])
            self.assertRegex(self.run_tool("parse").stdout, r"CENSUS \S+ flags=[1357] ")
        totals = [self.total(name, "--leaks") for name in ("early", "middle", "late")]
        self.assertEqual(totals, [0, 2000, 0])

        for gate, limit, status in [("growth", "1MB", 0), ("peak", "1MB", 3), ("peak", "1", 1),
                                    ("leaked", "1MB", 3), ("leaked", "1", 3)]:
            told = self.run_tool("leaks", "--fail-on-" + gate, limit, status=status).stderr
            self.assertEqual("cannot judge, as out.bin is a window" in told, status == 3, told)

    @in_window
    def test_an_idle_program_has_a_last_census_too(self, window):
        if obstacle := attaching.obstacle():
            self.skipTest(obstacle)
        with self.after_window(*window, build("record_window.c"), "idle"):
            self.assertRegex(self.run_tool("parse").stdout, r"CENSUS \S+ flags=[1357] ")

    @in_window
    def test_only_children_that_live_in_the_window_have_captures(self, window):
        with self.after_window(*window, "--follow-fork", build("record_window.c"), "forks"):
            self.assertEqual(len(self.children()), 1)
            self.assertTrue(self.json("leaks", "--workers", "--json")["complete"])
            self.assertEqual(self.total("middle", "--leaks", "--workers"), 4000)

    @in_window
    def test_cpu_samples(self, window):
        with self.after_window(*window, "--cpu", build("record_window.c"), "computes"):
            self.assertEqual(self.total("compute_early"), 0)
            self.assertGreater(self.total("compute_middle"), 0)

    @in_window
    def test_pythons_small_objects(self, window):
        with self.after_window(*window, sys.executable, "-c", SCRIPT):
            self.assertEqual(self.total("early", "--leaks"), 0)
            self.assertGreater(self.total("middle", "--leaks"), 200_000)

    def test_a_run_that_is_shorter_than_the_duration_is_whole(self):
        self.write("", "go")
        self.record("--duration", "1m", build("record_window.c"), "busy", status=7)
        self.assertEqual(self.json("leaks", "--json", "--fail-on-peak", "1MB")["warnings"], [])

    def test_a_run_that_is_shorter_than_the_delay_passes_no_gate(self):
        self.assertIn("ended before --delay", self.record("--delay", "1m", "true").stderr)
        self.run_tool("leaks", "--fail-on-growth", "1MB", status=3)

    def test_the_window_waits_for_the_program_to_start(self):
        program = build("record_window.c")
        with self.after_window("--no-census", "--duration", "1ms", program, "idle"):
            self.assertTrue(self.json("info", "--json")["complete"])

    def test_a_window_needs_a_length(self):
        self.assertIn("above 0", self.refused("record", "--duration", "0s", "true"))
