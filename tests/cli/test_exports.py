import csv
import gzip
import io
import os
import pty

from tests.support.case import FIXTURES, Case
from tests.support.profiles import Pprof, fields_of, first, heaptrack, pprof

MEMRAY = "memray/v11-plain.bin"
FOLDED = "main (a.py:1);f (a.py:5) 3\nmain (a.py:2);f (a.py:5) 4\n 2\n"


class Export(Case):
    def output(self, kind, *words, **options):
        return self.run_tool("transform", kind, "-o", "-", *words, raw=True, **options).stdout

    def total(self, *words):
        return self.json("summary", "--json", *words)["total"]


class PprofExport(Export):
    def test_a_heap_trace_has_every_metric_and_opens_on_the_selected_one(self):
        self.fixture(MEMRAY)
        written = Pprof(self.output("pprof", "--leaks"))
        self.assertEqual(written.default, "inuse_space")
        self.assertEqual(written.period, ([("space", "bytes")], 1))
        self.assertGreater(min(written.time_ns, written.duration_ns), 0)
        names = {"peak": "peak", "leaks": "inuse", "allocated": "alloc", "temporary": "temporary"}
        for metric, name in names.items():
            value, count = written.total(f"{name}_space"), written.total(f"{name}_objects")
            self.assertEqual({"value": value, "count": count}, self.total("--metric", metric))
        labels = {label[:2] for _, labels in written.samples for label in labels}
        self.assertLessEqual({("allocator", "malloc"), ("thread id", "1")}, labels)

    def test_tables_are_shared_and_need_no_binary(self):
        written = Pprof(self.output("pprof", self.write(FOLDED)))
        self.assertEqual(len(written.strings), len(set(written.strings)))
        self.assertEqual([len(written.fields[table]) for table in (3, 4, 5)], [1, 3, 2])
        self.assertEqual(first(fields_of(written.fields[3][0]), 7), 1)  # has_functions
        self.assertFalse(any(fields_of(each)[3] for each in written.fields[5]))  # system_name
        self.assertEqual(written.samples[(), ()], [2])

    def test_the_same_input_gives_the_same_bytes(self):
        content = (FIXTURES / MEMRAY).read_bytes()
        cold = self.output("pprof", self.write(content))
        self.assertEqual(self.output("pprof"), cold)
        self.assertEqual(self.output("pprof", "-", input=content), cold)
        self.assertEqual(cold[4:8], bytes(4))  # gzip's time stamp

    def test_a_round_trip_keeps_values_and_labels(self):
        def merged(profile):
            sums = {}
            for (frames, labels), values in profile.samples.items():
                key = tuple(frame for frame in frames if "omitted>" not in frame[0]), labels
                sums[key] = [a + b for a, b in zip(values, sums.get(key, [0] * len(values)))]
            return sums

        for name in "go-cpu.pb.gz", "go-heap.pb.gz", "go-mutex.pb.gz", "ddtrace-1.17.pprof":
            with self.subTest(name):
                path = self.fixture(f"pprof/{name}")
                before, after = Pprof(path.read_bytes()), Pprof(self.output("pprof"))
                self.assertEqual(merged(after), merged(before))
                for part in "types", "period", "time_ns", "duration_ns":
                    self.assertEqual(getattr(after, part), getattr(before, part))

    def test_so_it_does_for_negative_numbers_and_zeros(self):
        samples = [("f", [-5], {"delta": -3, "thread": "main"}), ("g", [0], {"kept": "yes"})]
        content = gzip.compress(pprof([("drift", "furlongs")], samples))
        written = Pprof(self.output("pprof", self.write(content)))
        self.assertEqual(written.samples, Pprof(content).samples)

    def test_a_range_has_only_the_metrics_that_it_can(self):
        self.write(heaptrack("+ 0", "c a", "+ 1", "c 14", finished=False))
        written = Pprof(self.output("pprof", "--metric", "growth", "--snapshots", "1:1"))
        self.assertNotIn(("alloc_space", "bytes"), written.types)
        self.assertEqual((written.total("growth_space"), written.duration_ns), (32, 10**7))
        self.assertRegex(written.comments[0], "^incomplete")

    def test_it_is_not_written_to_a_terminal(self):
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        message = self.refused("transform", "pprof", self.write(FOLDED), "-o", "-", stdout=ends[1])
        self.assertIn("binary format", message)


class MemraysLayouts(Export):
    def rows(self, *words):
        return list(csv.reader(io.StringIO(self.output("csv", *words).decode(), newline="")))

    def test_default_names(self):
        self.write(FOLDED, "run.txt")
        for kind in "pprof", "speedscope", "gprof2dot", "csv":
            self.run_tool("transform", kind, "run.txt")
        self.assertEqual(
            sorted(path.name for path in self.folder.glob("tracekit-*")),
            ["tracekit-csv-run.csv", "tracekit-gprof2dot-run.json", "tracekit-pprof-run.pb.gz",
             "tracekit-speedscope-run.speedscope.json"],
        )

    def test_speedscope_has_memory_and_allocations(self):
        report = self.json("transform", "speedscope", self.fixture(MEMRAY), "-o", "-")
        self.assertEqual(
            list(report),
            ["$schema", "shared", "profiles", "name", "activeProfileIndex", "exporter"]
        )
        total = self.total()
        self.assertEqual(
            [(p["name"], p["unit"], p["endValue"], sum(p["weights"])) for p in report["profiles"]],
            [("Memory", "bytes", total["value"], total["value"]),
             ("Allocations", "none", total["count"], total["count"])],
        )

    def test_speedscope_has_stacks_from_the_root_and_no_negative_weight(self):
        self.write("main (a.py:1);f 3\ng -2\n 1\n")
        report = self.json("transform", "speedscope", "-o", "-")
        self.assertEqual(
            report["shared"]["frames"],
            [{"name": "main", "file": "a.py", "line": 1}, {"name": "f"}, {"name": "g"},
             {"name": "(no stack)"}],
        )
        self.assertEqual(
            [(p["name"], p["samples"], p["weights"]) for p in report["profiles"]],
            [("samples", [[0, 1], [3]], [3, 1]), ("samples (decrease)", [[2]], [2])],
        )

    def test_gprof2dot_has_functions_and_chains_from_the_leaf(self):
        self.assertEqual(
            self.json("transform", "gprof2dot", self.write(FOLDED), "-o", "-"),
            {
                "version": 0,
                "costs": [{"description": "samples", "unit": "count"}],
                "events": [{"callchain": [1, 0], "cost": [3]}, {"callchain": [1, 0], "cost": [4]},
                           {"callchain": [2], "cost": [2]}],
                "functions": [{"name": "main", "module": "a.py"}, {"name": "f", "module": "a.py"},
                              {"name": "(no stack)", "module": ""}],
            },
        )

    def test_csv_has_memrays_columns(self):
        self.fixture(MEMRAY)
        header = b"allocator,num_allocations,size,tid,thread_name,stack_trace\r\n"
        self.assertTrue(self.output("csv").startswith(header))
        rows = self.rows()[1:]
        self.assertIn("MALLOC", {row[0] for row in rows})
        count, value = (sum(int(row[column]) for row in rows) for column in (1, 2))
        self.assertEqual({"value": value, "count": count}, self.total())

    def test_csv_keeps_real_threads_when_they_are_split(self):
        samples = [("main;f", [n], {"thread id": str(n), "thread name": f"t{n}"}) for n in (1, 2)]
        self.write(pprof([("samples", "count")], samples))
        stack = "f;;0|main;;0"
        self.assertEqual(self.rows()[1:], [["", "3", "3", "-1", "merged thread", stack]])
        self.assertEqual(
            self.rows("--split-threads")[1:],
            [["", "1", "1", "1", "1 (t1)", stack], ["", "2", "2", "2", "2 (t2)", stack]],
        )

    def test_csv_neutralises_formulas(self):
        self.write(pprof([("samples", "count")], [('=SUM(1,"2")', [1], {"thread name": "@cmd"})]))
        self.assertEqual(self.rows()[1][4:], ["'@cmd", "'=SUM(1,\"2\");;0"])
