"""Standard input, output or error that is closed when the program starts."""

import itertools
import os

from tests.support.case import Case

CLOSED = [set(fds) for count in (1, 2, 3) for fds in itertools.combinations(range(3), count)]


def closing(descriptors):
    return lambda: [os.close(fd) for fd in descriptors]


class ClosedStreams(Case):
    def setUp(self):
        super().setUp()
        self.write("main;work 5\nmain;rest 3\nmain;more 1\nthis line means nothing\n", "odd")

    def test_no_warning_or_message_lands_in_a_report(self):
        words = ["transform", "json", "--no-store", "odd", "-f", "-o", "report"]
        self.assertIn("warning", self.run_tool(*words).stderr)
        clean = (self.folder / "report").read_bytes()
        for closed in CLOSED:
            (self.folder / "report").unlink()
            self.run_tool(*words, preexec_fn=closing(closed), status=2 if 1 in closed else 0)
            self.assertEqual((self.folder / "report").read_bytes(), clean, closed)

    def test_no_report_lands_in_a_new_store(self):
        store = self.folder / ".tracekit-cache/odd.tkdb"
        for closed in CLOSED:
            store.unlink(missing_ok=True)
            status = 2 if 1 in closed else 0
            self.run_tool("summary", "odd", preexec_fn=closing(closed), status=status)
            self.assertEqual(sum(self.stacks(store).values()), 9, closed)

    def test_a_closed_stream_is_an_error_under_any_name(self):
        for name in ("-", "/dev/stdout"):
            message = self.refused("flamegraph", "odd", "-o", name, preexec_fn=closing([1]))
            self.assertIn("standard output: cannot write", message)
        self.assertIn("Bad file descriptor", self.refused("info", "-", preexec_fn=closing([0])))

    def test_a_recorded_program_finds_the_same_streams_closed(self):
        script = "s=0; for n in 0 1 2; do [ -e /proc/$$/fd/$n ] || s=$((s + (1 << n))); done"
        for closed in CLOSED:
            self.run_tool(
                "record", "-f", "--", "sh", "-c", script + "; exit $s",
                preexec_fn=closing(closed), status=sum(1 << fd for fd in closed),
            )
            self.assertEqual(self.run_tool("info", "out.bin").stderr, "")
