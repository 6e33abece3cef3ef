"""`tui --follow` on captures that grow, appear, end, and are replaced."""

import fcntl
import os
import subprocess
import sys

from tests.cli.test_tui import Terminal
from tests.support import captures
from tests.support.case import TRACEKIT

PROGRAM = """import sys
def early(): return bytearray(3_000_000)
def latecomer(): return bytearray(5_000_000)
kept = [early()]
sys.stdin.readline()
kept.append(latecomer())
sys.stdin.readline()
"""


class Follow(Terminal):
    def begin(self):
        """An empty file that a writer has open."""
        self.file = open(self.folder / "live.bin", "wb", buffering=0)
        self.addCleanup(self.file.close)
        fcntl.flock(self.file, fcntl.LOCK_EX)

    def grow(self, capture, killed=True):
        """As memray does: in place, into the padding."""
        os.pwrite(self.file.fileno(), capture.bytes(killed=killed), 0)

    def test_a_recording_is_followed_from_before_its_start_to_its_end(self):
        self.write(PROGRAM, "grow.py")
        self.start("--follow new.bin", until="Waiting for the capture\n\n.*new.bin")
        command = [TRACEKIT, "record", "-q", "-o", "new.bin", "--", sys.executable, "-S", "grow.py"]
        with subprocess.Popen(command, cwd=self.folder, stdin=subprocess.PIPE, bufsize=0) as run:
            screen = self.see(r"LIVE .* live(?s:.*)early")
            self.assertNotRegex(screen, "latecomer  |INCOMPLETE|killed")
            run.stdin.write(b"\n")
            self.see("5.0 MB .* latecomer")
        self.assertNotIn("LIVE", self.see(", complete"))
        self.assertFalse((self.folder / ".tracekit-cache").exists())
        self.tmux("send-keys", "Q")
        self.assert_restored(0)

    def test_the_view_selection_zoom_and_range_are_kept(self):
        self.begin()
        self.start("--follow live.bin", until="Waiting for the capture")
        self.grow(captures.Capture())
        self.see("LIVE(?s:.*)Nothing was held")
        capture = captures.service()
        self.grow(capture)
        self.see("> GROWING")
        self.press("S", "Down", "Enter", until=r"all > main > leak > dumps\n>dumps.* 1.2 MB")

        # Earlier in the file, so that every frame gets another id.
        capture = captures.service(capture=self.with_other_ids())
        for _ in range(10):
            capture.thread(1)
            capture.allocate(captures.THROUGH_JSON, 20_000)
            capture.tick()
        self.grow(capture)
        self.see(r"only the leak of leak.*\n all > main > leak > dumps\n>dumps.* 1.4 MB")
        moment = r"between 320 ms and 330 ms(?s:.*)^> .* cache  app"
        self.press("q", "q", "p", "j", until=moment)
        capture.allocate("late:1", 90_000_000)
        capture.tick()
        self.grow(capture, killed=False)
        self.see(rf"complete, peak 9\d.\d MB(?s:.*){moment}")

    @staticmethod
    def with_other_ids():
        capture = captures.Capture()
        capture.allocate("first:1>of:2>all:3", 10)
        return capture

    def test_an_abandoned_a_replaced_and_a_deleted_capture_say_so(self):
        self.begin()
        self.grow(captures.service())
        self.start("--follow live.bin", until="LIVE")
        os.utime(self.file.fileno(), (0, 0))
        self.file.close()
        self.see("INCOMPLETE")
        os.replace(self.folder / "second.bin", self.folder / "live.bin")
        self.see(", complete(?s:.*)replaced by that of another run")
        os.remove(self.folder / "live.bin")
        self.see("unreadable now(?s:.*)GROWING")

    def test_a_pipe_cannot_be_followed(self):
        self.assertIn("-: is not a file", self.refused("tui", "--follow", "-"))
