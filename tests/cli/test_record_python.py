"""What `tracekit record` makes of Python programs, on the interpreter that runs these tests."""

import os
import subprocess
import sys
import textwrap
import unittest

from tests.support.case import ROOT
from tests.support.recording import RecordingCase, build

SLACK = 2000  # what an object's header and the interpreter's own doings may add to a size


@unittest.skipUnless((3, 10) <= sys.version_info[:2] <= (3, 14), "needs CPython 3.10 to 3.14")
class PythonCase(RecordingCase):
    def script(self, text, name="app.py"):
        self.lines = textwrap.dedent(text).strip().splitlines()
        self.write("\n".join(self.lines) + "\n", name)

    def run_script(self, text, *flags, **options):
        self.script(text)
        return self.record(*flags, "--", sys.executable, "app.py", **options)

    def line_of(self, piece):
        return next(number for number, line in enumerate(self.lines, 1) if piece in line)

    def frames_of(self, size, *words):
        """The one stack that left about that much."""
        stacks = self.export("--leaks", *words)
        found = [frames for frames, value, _ in stacks if size <= value < size + SLACK]
        self.assertEqual(len(found), 1, size)
        return found[0]

    def assert_made(self, size, functions, piece):
        own = [frame for frame in self.frames_of(size) if frame["file"].endswith("app.py")]
        self.assertEqual([frame["function"] for frame in own], functions)
        self.assertEqual((own[-1]["line"], own[-1]["kind"]), (self.line_of(piece), "python"))


class Frames(PythonCase):
    def test_generators_coroutines_and_threads_have_their_callers_and_lines(self):
        self.run_script("""
            import asyncio, threading
            def rows():
                yield None
                yield bytes(1_100_000)
            async def fetch():
                await asyncio.sleep(0)
                return bytes(1_200_000)
            async def serve():
                kept.append(await fetch())
            def work():
                kept.append(
                    bytes(1_300_000))
            class Made:
                def __init__(self):
                    self.data = bytes(1_400_000)
            kept = list(rows())
            asyncio.run(serve())
            threading.Thread(target=work).start()
            for i in range(100):
                made = Made()
        """)
        self.assert_made(1_100_000, ["<module>", "rows"], "1_100_000")
        self.assert_made(1_200_000, ["<module>", "serve", "fetch"], "1_200_000")
        self.assert_made(1_300_000, ["work"], "1_300_000")
        self.assert_made(1_400_000, ["<module>", "__init__"], "1_400_000")

    def test_a_caller_that_has_moved_on_is_noticed_below_the_same_callee(self):
        self.run_script("""
            def inner(size):
                return bytes(size)
            def middle(size):
                return inner(size)
            first = middle(1_100_000)
            second = middle(1_200_000)
        """)
        lines = [self.frames_of(size)[0]["line"] for size in (1_100_000, 1_200_000)]
        self.assertEqual(lines, [self.line_of("first"), self.line_of("second")])

    def test_deep_recursion_is_whole_and_deeper_is_marked(self):
        self.run_script("""
            import sys, threading
            sys.setrecursionlimit(100_000)
            threading.stack_size(200 << 20)
            def down(levels, size):
                return down(levels - 1, size) if levels else bytes(size)
            def both():
                kept.extend([down(3000, 1_100_000), down(16_400, 1_200_000)])
            kept = []
            threading.Thread(target=both).start()
        """)
        self.assert_made(1_100_000, ["both"] + ["down"] * 3001, "bytes(size)")
        deepest = max(self.export("--leaks"), key=lambda stack: stack[1])[0]
        cut = [frame["function"] for frame in deepest]
        self.assertEqual(cut[:2], ["(frames left out)", "down"])

    def test_code_at_an_address_that_was_used_before_has_its_own_name(self):
        self.run_script("""
            kept = []
            for i in range(50):
                scope = {}
                exec(compile(f"def made{i}(): return bytes(30_000)", "made.py", "exec"), scope)
                kept.append(scope.pop(f"made{i}")())
        """)
        stacks = self.export("--leaks", "--focus", "^made[0-9]")
        names = {frames[-1]["function"] for frames, value, _ in stacks if 30_000 < value < 31_000}
        self.assertEqual(names, {f"made{i}" for i in range(50)})

    def test_names_of_every_width_are_read(self):
        self.run_script("""
            def größe(): return bytes(1_100_000)
            def 大小(): return bytes(1_200_000)
            scope = {}
            exec(compile("def wide(): return bytes(1_300_000)", "🐍.py", "exec"), scope)
            kept = größe(), 大小(), scope["wide"]()
        """)
        self.assertEqual(self.frames_of(1_100_000)[-1]["function"], "größe")
        self.assertEqual(self.frames_of(1_200_000)[-1]["function"], "大小")
        self.assertEqual(self.frames_of(1_300_000)[-1]["file"], "🐍.py")


class Allocators(PythonCase):
    SMALL = """
        def fill():
            return [bytes(200) for _ in range(50_000)]
        kept = fill()
    """
    OBJECT_BYTES = 50_000 * sys.getsizeof(bytes(200))

    def test_small_objects_are_counted_and_their_arenas_are_not(self):
        for allocator in "", "malloc", "debug":
            self.run_script(self.SMALL, env={**os.environ, "PYTHONMALLOC": allocator})
            self.assertAlmostEqual(self.total("fill", "--leaks"), self.OBJECT_BYTES, delta=500_000)
            self.assertNotIn("size=1048576 node", "".join(
                line for line in self.run_tool("parse").stdout.splitlines() if line[:4] == "MAP "))

    def test_without_them_only_arenas_are(self):
        self.run_script(self.SMALL, "--no-python-allocators")
        stacks = self.export("--leaks", "--focus", "^fill$")
        self.assertGreater(sum(value for _, value, _ in stacks), 0.9 * self.OBJECT_BYTES)
        self.assertLess(sum(count for _, _, count in stacks), 100)
        self.assertIn("pymalloc (not traced)", self.run_tool("info").stdout)

    def test_a_growing_list_is_one_block(self):
        self.run_script("""
            def grow():
                for _ in range(300_000):
                    kept.append(None)
            kept = []
            grow()
        """)
        size, count = self.below("grow", "--leaks")["grow"]
        self.assertTrue(2_400_000 <= size < 2_800_000 and count < 5, (size, count))


class Hybrid(PythonCase):
    PROGRAM = """
        import ctypes, sys
        library = ctypes.CDLL(sys.argv[1])
        def callback():
            kept.append(bytes(1_100_000))
            library.make_block(1_200_000)
        def outer():
            library.call_back(ctypes.CFUNCTYPE(None)(callback))
        kept = []
        outer()
    """
    OURS = "<module>", "outer", "call_back", "callback", "make_block"

    def shape(self, size, *flags):
        self.script(self.PROGRAM)
        library = build("record_extension.c", "-shared", "-fPIC")
        self.record(*flags, "--", sys.executable, "app.py", library)
        names = [frame["function"] for frame in self.frames_of(size, "--all-frames")]
        return tuple(name for name in names if name in self.OURS)

    def test_what_c_code_allocates_has_both_kinds_of_frame(self):
        self.assertEqual(self.shape(1_200_000), self.OURS)

    def test_objects_have_native_frames_only_when_asked(self):
        self.assertEqual(self.shape(1_100_000), ("<module>", "outer", "callback"))
        self.assertEqual(self.shape(1_100_000, "--native"), self.OURS[:-1])


class Program(PythonCase):
    def test_it_sees_what_it_sees_unrecorded(self):
        done = self.run_script("""
            import sys, tracemalloc
            print(sys.argv, sorted(sys.modules), sys.getprofile(), sys.gettrace())
            def work():
                return bytes(1_100_000)
            calls = []
            sys.setprofile(lambda frame, event, _: calls.append((frame.f_code.co_name, event)))
            tracemalloc.start()
            kept = work()
            sys.setprofile(None)
            print(calls, tracemalloc.get_traced_memory()[0] // 100_000)
            tracemalloc.stop()
            sys.exit(7)
        """, status=7)
        plain = subprocess.run([sys.executable, "app.py"], cwd=self.folder, capture_output=True)
        self.assertEqual(done.stdout, plain.stdout.decode())
        self.assert_made(1_100_000, ["<module>", "work"], "1_100_000")
        self.assertTrue(self.json("info", "--json")["complete"])

    def test_it_may_be_a_module_in_a_virtualenv_behind_a_shell_script(self):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", self.folder / "env"])
        self.script("kept = bytes(1_100_000)")
        self.write("#!/bin/sh\nexec env/bin/python -m app\n", "start").chmod(0o755)
        self.record("./start")
        self.assert_made(1_100_000, ["<module>"], "kept")

    def test_workers_have_python_frames_however_they_start(self):
        self.script("""
            import multiprocessing, sys
            def work():
                sys.kept = bytes(9_000_000)
            if __name__ == "__main__":
                worker = multiprocessing.get_context(sys.argv[1]).Process(target=work)
                worker.start()
                worker.join()
        """)
        for method in "fork", "spawn", "forkserver":
            self.record("--follow-fork", "-o", method, "--", sys.executable, "app.py", method)
            left = self.total("work", "--leaks", *self.folder.glob(f"{method}.*"))
            self.assertAlmostEqual(left, 9_000_000, delta=30_000)

    def test_threads_that_allocate_without_the_gil_may_outlive_it(self):
        self.script("""
            import ctypes, sys, threading, time
            for _ in range(3):
                threading.Thread(target=ctypes.CDLL(sys.argv[1]).churn, daemon=True).start()
            def fill():
                return [bytes(100) for _ in range(100_000)]
            kept = fill()
        """)
        self.record(sys.executable, "app.py", build("record_extension.c", "-shared", "-fPIC"))
        count = sum(count for _, count in self.below("fill", "--leaks").values())
        self.assertAlmostEqual(count, 100_000, delta=10)


class Versions(PythonCase):
    def test_an_unknown_interpreter_gets_native_frames_and_a_sentence(self):
        done = self.record(build("record_not_python.c", "-rdynamic"))
        self.assertIn("this Python has native frames only", done.stderr)
        self.assertEqual(self.stacks("--leaks"), {"main": 123})

    def test_the_layout_is_that_of_the_headers(self):
        done = subprocess.run([ROOT / "scripts/python-layout", sys.executable], capture_output=True)
        if b"Python.h" in done.stderr:
            self.skipTest("this Python has no headers")
        row = b"".join(done.stdout.split()).rstrip(b",}")
        self.assertIn(b".minor=", row)
        self.assertIn(row, b"".join((ROOT / "tracer/python/layout.c").read_bytes().split()))
