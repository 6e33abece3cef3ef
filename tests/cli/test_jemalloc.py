"""jemalloc's heap dumps: their estimates, their names, and which of them make a series."""

import gzip
import os
import subprocess

from tests.support.case import FIXTURES, Case

REAL = (FIXTURES / "jemalloc/threads.heap").read_text()

# Writes a dump of its own stack, as a program with jemalloc linked into it would.
PROGRAM = r"""
#include <execinfo.h>
#include <stdio.h>
void inside(void) {
    void *stack[32];
    printf("heap_v2/1\n  t*: 1: 4096 [0: 0]\n@");
    for (int i = 0, count = backtrace(stack, 32); i < count; i++) printf(" %p", stack[i]);
    printf("\n  t*: 1: 4096 [0: 0]\n\nMAPPED_LIBRARIES:\n");
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(maps)) != EOF;) putchar(c);
}
void _rjem_mallocx(void) { inside(); }
void remember(void) { _rjem_mallocx(); }
int main(void) { remember(); }
"""


def dump(held, vdso=0x7000, inode=1):
    return (f"heap_v2/1\n  t*: 1: {held} [0: 0]\n@ 0x1011\n  t*: 1: {held} [0: 0]\n\n"
            "MAPPED_LIBRARIES:\n1000-2000 r-xp 00000000 fe:00 "
            f"{inode} /srv/no such/app\n"
            f"{vdso:x}-{vdso + 4096:x} r-xp 00000000 00:00 0  [vdso]\n")


class Jemalloc(Case):
    def total(self, *words, **options):
        return sum(self.stacks(*words, **options).values())

    def test_the_estimates_are_jeprofs_but_for_rounding(self):
        self.write(REAL)
        for metric, stated in {"inuse_space": 14230194, "inuse_objects": 226,
                               "alloc_space": 47216694, "alloc_objects": 326}.items():
            self.assertAlmostEqual(self.total("--metric", metric), stated, delta=2)
        threads = [self.total("--thread", number) for number in (1, 2, 3)]
        self.assertEqual(sum(threads), self.total())
        self.assertAlmostEqual(threads[1], threads[2], delta=2)
        self.assertNotIn("jemalloc", "".join(self.stacks("--all-frames")))
        self.assertIn("not found", self.run_tool("summary").stderr)
        self.assertIn("STACK @ 0x", self.run_tool("parse", "out.bin").stdout)

    def test_frames_are_named_wherever_the_code_was_loaded(self):
        self.write(PROGRAM, "app.c")
        for flag in "-pie", "-no-pie":
            subprocess.run(["cc", "-g", "-fPIE", flag, "app.c", "-o", "my app"], cwd=self.folder,
                           check=True)
            self.write(subprocess.check_output([self.folder / "my app"]))
            [(frames, value, _)] = self.export()
            self.assertEqual([(frame["function"], frame["line"]) for frame in frames],
                             [("main", 14), ("remember", 13)])
            self.assertEqual(value, 4096)
        os.utime(self.folder / "out.bin", (1e9, 1e9))
        self.assertIn("modified after the capture", self.run_tool("summary").stderr)
        self.write(PROGRAM + 'asm(".text\\n.skip 200000");', "app.c")
        subprocess.run(["cc", "app.c", "-o", "my app"], cwd=self.folder, check=True)
        self.assertIn("not the build", self.run_tool("summary", "--no-store").stderr)

    def test_files_as_users_have_them(self):
        clean = self.stacks(self.write(REAL))
        untidy = "\ufeff\n" + REAL.replace("\n", "\r\n\r\n")
        for content in untidy, gzip.compress(REAL.encode()), REAL.rstrip():
            self.assertEqual(self.stacks(self.write(content)), clean)

    def test_faults_are_named(self):
        for cause, status, content in [
            ("cut short", 3, REAL[:400]),
            ("cut short", 3, REAL[:REAL.index("MAPPED")]),
            ("cut short", 3, REAL[:-200]),
            ("cut short", 2, REAL[:10]),
            ("period is not a number", 2, "heap_v2/x\n"),
            ("bad address", 3, REAL.replace("@ 0x", "@ zz")),
            ("bad counts", 3, REAL.replace("86: ", "-86: ")),
            ("second dump", 3, REAL + REAL),
            ("limit of 2^62", 3, dump(2**63)),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.run_tool("summary", self.write(content),
                                                   status=status).stderr)

    def series(self, name, times=range(0, 720, 60), **options):
        paths = [self.write(dump((i + 1) * 10**6, **options), name.format(i)) for i in range(12)]
        for path, second in zip(paths, times):
            os.utime(path, (1e9 + second, 1e9 + second))
        return sorted(paths)

    def leaks(self, *dumps, **options):
        report = self.json("leaks", "--json", *dumps, **options)
        return report["leaked_bytes"], len(report["findings"])

    def test_order_comes_from_numbers_times_or_names(self):
        copied = [0, 1, 4, 5, 6, 7, 8, 9, 10, 11, 2, 3]
        for has_times, dumps in [
            (True, self.series("a/jeprof.7.{0}.i{0}.heap")),
            (False, self.series("b/jeprof.7.{0}.i{0}.heap", times=range(12, 0, -1))),
            (False, self.series("c/dump{}", times=copied)),
            (False, self.series("d/dump{}", times=[0] * 12)),
            (True, [path.rename(path.with_name(f"{i * 5 % 12}.x"))
                    for i, path in enumerate(self.series("e/{}"))]),
        ]:
            with self.subTest(dumps[0].parent.name):
                self.assertEqual(self.leaks(*dumps), (12 * 10**6, 1))
                done = self.run_tool("leaks", *dumps)
                self.assertEqual("a second apart" not in done.stderr, has_times)
                self.assertEqual("kB/s" in done.stdout, has_times)
                self.assertEqual(done.stderr.count("not found"), 1)

    def test_forks_and_other_runs_are_other_processes(self):
        first = self.series("jeprof.7.{0}.i{0}.heap")
        for other in (self.series("jeprof.8.{0}.i{0}.heap"), self.series("x{}", vdso=0x9000),
                      self.series("again/jeprof.7.{0}.i{0}.heap", inode=2)):
            self.assertEqual(self.leaks(*first, *other)[0], 24 * 10**6)

    def test_a_dump_that_is_cut_short_is_left_out(self):
        dumps = self.series("jeprof.7.{0}.i{0}.heap")
        dumps.append(self.write(dump(5)[:50], "jeprof.7.12.i12.heap"))
        self.assertEqual(self.leaks(*dumps, status=3), (12 * 10**6, 1))
        self.assertIn("which is left out", self.run_tool("leaks", *dumps, status=3).stderr)
