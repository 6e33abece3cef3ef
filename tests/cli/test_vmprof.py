import struct

from tests.support.case import Case
from tests.support.profiles import vmprof, vmprof_name, vmprof_sample, vmprof_time, words

MEMORY, LINES, NATIVE, TAGGED = 1, 2, 4, 8
NAMES = vmprof_name(2, b"py:main:1:app.py") + vmprof_name(4, b"py:work:5:C:\\app.py")
START, END = vmprof_time(6, 100), vmprof_time(3, 104)


class Vmprof(Case):
    def test_python_and_native_frames_share_a_stack(self):
        natives = vmprof_name(7, b"n:ns::f:0:-", 8) + vmprof_name(4, b"n:<native symbol>:0:-", 8)
        sample = vmprof_sample(0, 7, 9, 4, 3, 2)
        self.write(vmprof(sample, NAMES, natives, END, mode=LINES | NATIVE))
        [(frames, _, _)] = self.export()
        self.assertEqual(
            [(f["function"], f["file"], f["line"], f["kind"]) for f in frames],
            [("main", "app.py", 3, "python"), ("work", "C:\\app.py", 9, "python"),
             ("ns::f", "", 0, "native")],
        )

    def test_a_second_profile_in_the_file_is_not_dropped_in_silence(self):
        self.write(vmprof(vmprof_sample(2), NAMES, END) * 2)
        self.assertEqual(self.stacks(status=3), {"main": 1})
        self.assertIn("a second profile follows", self.run_tool("info", status=3).stderr)

    def test_cpp_symbols_are_demangled(self):
        self.write(vmprof(vmprof_sample(7), vmprof_name(7, b"n:_ZN2ns1fEi:0:-", 8), END))
        self.assertEqual(self.stacks(), {"ns::f(int)": 1})

    def test_jit_frames_fold_into_their_functions_and_keep_recursion(self):
        loop = vmprof_sample(6, 99, 3, 4, 3, 2, 1, 2)
        recursion = vmprof_sample(3, 4, 6, 99, 3, 4, 1, 4)
        self.write(vmprof(NAMES, loop, recursion, vmprof_sample(1, 2) * 2, END, mode=TAGGED))
        self.assertEqual(self.stacks(), {"main>work": 1, "work>work": 1, "main": 2})
        self.assertEqual(self.stacks("--metric", "jit-samples"), {"main>work": 1, "work>work": 1})
        text = self.run_tool("summary").stdout
        self.assertIn("at least 50% of them in JIT code", text)
        self.assertRegex(text, r"JIT  FUNCTION\n.* 33%  main.*\n.* 100%  work")

    def test_threads_can_be_chosen(self):
        self.write(vmprof(vmprof_sample(2, thread=16), vmprof_sample(4, thread=32), NAMES, END))
        self.assertEqual(self.stacks("--thread", "0x20"), {"work": 1})

    def test_rss_is_a_gauge_and_samples_are_spread_over_the_run(self):
        early, late = vmprof_sample(2, rss_kib=[100]), vmprof_sample(4, rss_kib=[300])
        self.write(vmprof(START, early * 40, late * 40, NAMES, END, mode=MEMORY))
        info = self.json("info", "--json")
        self.assertEqual((info["peak_rss_bytes"], info["duration_seconds"]), (300 * 1024, 4))
        self.assertEqual(self.stacks("--from", "2.1s"), {"work": 40})

    def test_without_times_the_duration_is_unknown(self):
        self.fixture("vmprof/v1-cpython27.prof.gz")
        self.assertRegex(self.run_tool("info").stdout, "Duration +unknown\n +State +complete")

    def test_a_profile_without_a_trailer_keeps_its_samples(self):
        done = self.run_tool("summary", self.fixture("vmprof/cpython-no-trailer.prof.gz"))
        self.assertIn("INCOMPLETE. 118 samples", done.stdout)
        self.assertIn("no trailer", done.stderr)
        self.assertIn("shown by their ids", done.stderr)

    def test_a_fault_keeps_the_earlier_samples_and_gives_the_offset(self):
        good = vmprof(START, NAMES, vmprof_sample(2))
        for rest, cause in [
            (vmprof_sample(4)[:-3], "the file is cut short"),
            (b"\0" + vmprof_sample(4) + END, "unknown marker 0"),
            (b"\1" + words(1, 1 << 40), "limit of 1,048,576 frames"),
            (b"\2" + words(8, 1 << 50), "limit of 1.0 MB"),
        ]:
            with self.subTest(cause):
                self.write(good + rest)
                self.assertEqual(self.stacks(status=3), {"main": 1})
                info = self.run_tool("info", status=3).stdout
                self.assertIn(f"{cause} at byte {len(good)}", info)
                self.assertRegex(info, "Duration +unknown")

    def test_version_0_keeps_only_named_code(self):
        code = 7 << 60
        samples = b"\1" + words(1, 4, 0x400123, code + 9, 2, code + 4) + b"\1" + words(1, 1, 0x400)
        names = vmprof_name(code + 4, b"py:main:1:a.py") + vmprof_name(code + 8, b"py:f:2:a.py")
        self.write(words(0, 3, 0, 1000, 0) + b"\4\4pypy" + samples + names + b"\3maps\n")
        self.assertEqual(self.stacks(), {"main>f": 1})

    def test_version_0_shows_a_compiled_loop_once_and_keeps_recursion(self):
        f, g, machine = (7 << 60) + 4, (7 << 60) + 8, 0x400123
        names = vmprof_name(f, b"py:f:1:a.py") + vmprof_name(g, b"py:g:2:a.py")
        for root_first, wanted in [
            ([f + 1, machine, 3, f, g, 2, machine], "f>g"),
            ([f, machine, 3, f, 2], "f"),
            ([f + 1, machine, f, g], "f>g"),
            ([f + 1, f + 1, 3, f, f, 2], "f>f>f"),
            ([f + 1, 3, f, 2, f + 1, 3, f, 2], "f>f"),
            ([f + 1, 3, f, 2, machine, 3, f, 2], "f>f"),
            ([f + 1, 3, g, 2], "f>g"),
            ([f, machine, f], "f>f"),
        ]:
            with self.subTest(root_first):
                sample = b"\1" + words(1, len(root_first), *reversed(root_first))
                self.write(words(0, 3, 0, 1000, 0) + b"\4\4pypy" + sample + names + b"\3")
                self.assertEqual(self.stacks(), {wanted: 1})

    def test_layouts_without_a_real_sample_are_refused_by_name(self):
        for content, name in [
            (vmprof(version=2), "version 2"),
            (vmprof(version=5), "version 5"),
            (vmprof(version=7), "version 7"),
            (struct.pack("<5I", 0, 3, 0, 1000, 1), "32-bit or Windows"),
            (struct.pack(">5Q", 0, 3, 0, 1000, 0), "64-bit big-endian"),
            (words(0, 3, 0, 1000, 0, 5, 1, 0x400000), "gperftools"),
        ]:
            with self.subTest(name):
                self.assertIn(name, self.refused("info", self.write(content)))
