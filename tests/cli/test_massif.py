"""Valgrind's massif."""

import gzip

from tests.support.case import FIXTURES, Case

REAL = (FIXTURES / "massif/default.out").read_text()
MB = 10**6
POOL = "in 2 places, all below massif's threshold (1.00%)"


def massif(*snapshots, unit="ms"):
    """A snapshot is its bytes alone, {caller: bytes}, or the lines of its tree."""
    text = f"desc: (none)\ncmd: ./app\ntime_unit: {unit}\n"
    for number, tree in enumerate(snapshots):
        if isinstance(tree, dict):
            tree = [f"n{len(tree)}: {sum(tree.values())} (heap allocation functions)"] + [
                f" n0: {size} {name if name == POOL else '0x1A: ' + name}"
                for name, size in tree.items()]
        total, kind = (tree, ["empty"]) if isinstance(tree, int) else (
            tree[0].split()[1], ["detailed", *tree])
        text += (f"#---\nsnapshot={number}\n#---\ntime={number * 1000}\nmem_heap_B={total}\n"
                 "mem_heap_extra_B=8\nmem_stacks_B=0\nheap_tree=" + "\n".join(kind) + "\n")
    return text


class Massif(Case):
    def growing(self):
        findings = self.json("leaks", "--json")["findings"]
        return [place["function"] for finding in findings for place in finding["allocated_at"]]

    def test_the_peak_is_ms_prints(self):
        self.write(REAL)
        peak = self.stacks("--focus", "work")
        self.assertEqual({stack.split("work>")[1]: size for stack, size in peak.items()},
                         {"remember": 10 * MB, "remember>strdup": 2 * MB, "scratch": 300000})
        self.assertEqual(self.json("peak", "--json")["peak_bytes"], 12300272)
        self.assertEqual(self.growing(), ["remember", "remember"])
        done = self.run_tool("leaks")
        self.assertIn("counts instructions", done.stderr)
        self.assertNotRegex(done.stdout, "B/s|0 blocks")
        self.assertIn("heap_tree=peak", self.run_tool("parse", "out.bin").stdout)

    def test_pages_are_the_line_that_caused_them(self):
        self.fixture("massif/pages.out")
        report = self.json("peak", "--json")
        self.assertEqual((report["peak_bytes"], report["leaked_bytes"]), (146870272, 79757312))
        self.assertEqual(report["lines"][0]["function"], "remember")

    def test_each_time_unit(self):
        for unit, seconds in ("ms", 2), ("i", 2e-6), ("B", 2e-6):
            self.write(massif(0, {"f": 1}, {"f": 2}, unit=unit))
            [process] = self.json("info", "--json")["processes"]
            self.assertAlmostEqual(process["duration_seconds"], seconds)

    def test_frames_of_every_form(self):
        self.write(massif({"f(int, void (*)(int)) (a (1).cc:7)": 1, "g(int) (in /lib/b.so)": 2,
                           "??? (in /lib/b.so)": 3, "(below main) (start.c:5)": 4, "h (int)": 5}))
        self.assertEqual(
            {size: (frame["function"], frame["file"], frame["line"])
             for [frame], size, _ in self.export("--all-frames")},
            {1: ("f(int, void (*)(int))", "a (1).cc", 7), 2: ("g(int)", "", 0), 3: ("0x1a", "", 0),
             4: ("(below main)", "start.c", 5), 5: ("h (int)", "", 0)})

    def test_snapshots_without_trees_give_the_peak_and_the_end(self):
        self.write(massif(0, {"f": 100, "g": 10}, 150, 120, 90))
        rest = "(not in a detailed snapshot)"
        self.assertEqual(self.stacks(), {"f": 100, "g": 10, rest: 40})
        self.assertEqual(self.stacks("--leaks"), {"f": 80, rest: 10})

    def test_lines_that_sink_below_the_threshold_are_no_leak(self):
        self.write(massif(*(
            {"leak": i * 20 * MB, POOL: i * MB, **{f"f{n}": MB for n in range(i, 20)}}
            for i in range(20))))
        self.assertEqual(self.growing(), ["leak"])
        self.write(massif(*({POOL: i * MB} for i in range(20))))
        self.assertEqual(self.growing(), ["(below the threshold)"])

    def test_files_as_users_have_them(self):
        clean = self.stacks(self.write(REAL))
        untidy = "\ufeff\n" + REAL.replace("\n", "\r\n\r\n")
        for content in untidy, gzip.compress(REAL.encode()), REAL.rstrip():
            self.assertEqual(self.stacks(self.write(content)), clean)

    def test_faults_are_named(self):
        for cause, status, content in [
            ("cut short", 3, REAL[:-30]),
            ("cut short", 3, REAL[:REAL.rindex(" n0")]),
            ("cut short", 2, REAL[:70]),
            ("cut short", 2, REAL[:20]),
            ("xtree report", 2, massif(0).replace("(none)", "xtree.produce_report")),
            ("time unit", 2, massif(0, unit="s")),
            ("should be `mem_heap_B=`", 3, massif(0, 2**64)),
            ("more bytes than it has", 3, massif(0, ["n1: 5 root", "n0: 6 0x1: f"])),
            ("not the node", 3, massif(0, ["n99999999999: 5 root", "n0: 5 0x1: f"], 0)),
            ("snapshot's bytes", 3, massif(0, {"f": 5}).replace("_B=5", "_B=4")),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.run_tool("summary", self.write(content),
                                                   status=status).stderr)

    def test_a_deep_tree(self):
        self.write(massif(["n1: 5 root", *["n1: 5 0x1: f"] * 50000, "n0: 5 0x2: main"]))
        self.assertEqual(self.json("peak", "--json")["peak_bytes"], 5)
