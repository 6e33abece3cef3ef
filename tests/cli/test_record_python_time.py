"""Python's frames in samples of CPU and wall time."""

import collections
import re

from tests.cli.test_record_python import PythonCase

SPIN = """
    import time, zlib
    def squeeze():
        data = bytes(range(256)) * 4000
        end = time.process_time() + 0.2
        while time.process_time() < end:
            zlib.compress(data)
    def rows():
        while True:
            yield sum(
                range(100_000))
    def work():
        end = time.process_time() + 0.2
        for _ in rows():
            if time.process_time() > end: break
        squeeze()
    work()
"""


class Samples(PythonCase):
    def by_lines(self, *words):
        """{"function:line>...": value}, of the script's own frames."""
        found = collections.Counter()
        for frames, value, _ in self.export(*words):
            own = [frame for frame in frames if frame["file"].endswith("app.py")]
            found[">".join(f"{frame['function']}:{frame['line']}" for frame in own)] += value
        return found

    def test_samples_have_python_frames_alone_with_their_lines(self):
        self.run_script(SPIN, "--cpu")
        self.assertEqual(
            {stack for stack, value in self.by_lines().items() if value > 0.1e9},
            {"<module>:16>work:13>rows:9", "<module>:16>work:15>squeeze:6"},
        )
        kinds = {f["kind"] for frames, _, _ in self.export("--focus", "^work$") for f in frames}
        self.assertEqual(kinds, {"python"})

    def test_native_frames_go_below_the_python_frames_that_call_them(self):
        self.run_script(SPIN, "--cpu", "--native")
        in_zlib = [value for stack, (value, _) in self.below("work").items()
                   if re.search("squeeze>.*deflate", stack)]
        self.assertGreater(sum(in_zlib), 0.1e9)
        self.assertGreater(self.by_lines()["<module>:16>work:13>rows:9"], 0.1e9)

    def test_threads_that_wait_have_their_lines(self):
        done = self.run_script("""
            import threading, time
            def nap():
                time.sleep(0.4)
            thread = threading.Thread(target=nap)
            thread.start()
            thread.join()
        """, "--cpu", "--wall")
        self.assertEqual(done.stderr, "")
        wall = self.by_lines()
        self.assertGreater(min(wall["nap:3"], wall["<module>:6"]), 0.25e9)

    def test_lines_are_exact_across_long_steps_forwards_and_back(self):
        far = "\n" * 5000
        self.run_script(f"import time\ntime.sleep({far}time.sleep(0.2) or 0.2)", "--cpu", "--wall")
        wall = self.by_lines()
        self.assertGreater(min(wall["<module>:2"], wall["<module>:5002"]), 0.1e9)

    def test_code_that_dies_as_it_returns_is_never_named_for_another(self):
        self.run_script("""
            import time
            def call(name):
                space = {}
                exec(f"def {name}(n): return n and {name}(n - 1)", space)
                space[name](300)
                space.clear()
            def left(): call("on_left")
            def right(): call("on_right")
            while time.process_time() < 0.6:
                left(); right()
        """, "--cpu", "--wall", "--rate", 10_000)
        for side, other in ("left", "on_right"), ("right", "on_left"):
            stacks = self.below(side, "--metric", "cpu-time")
            self.assertTrue(any(f"on_{side}" in stack for stack in stacks))
            self.assertFalse([stack for stack in stacks if other in stack])
