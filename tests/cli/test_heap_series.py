"""Heap profiles of one process replace each other; those of several add up."""

from tests.support.case import Case
from tests.support.profiles import message, pprof

GO = [("alloc_space", "bytes"), ("inuse_space", "bytes")]
DDTRACE = [("alloc-space", "bytes"), ("heap-space", "bytes")]


class HeapSeries(Case):
    def dump(self, second, stacks, name=None, types=GO, program=b"/srv/app", build=b"5a1c",
             start=0x400000, vdso=0x7F0000, duration=0):
        """`stacks` is {stack: (allocated, in use)}."""
        content = pprof(types, [(stack, values, {}) for stack, values in stacks.items()])
        text = len({"", *sum(types, ()), *stacks})
        content += message(
            (6, program), (6, build), (6, b"[vdso]"), (9, second * 10**9), (10, duration),
            (3, message((1, 1), (2, start), (5, text), (6, text + 1))),
            (3, message((1, 2), (2, vdso), (5, text + 2))),
        )
        return self.write(content, name or f"{len(list(self.folder.iterdir()))}.pb").name

    def left(self, *dumps):
        return self.json("leaks", "--json", *dumps)["leaked_bytes"]

    def test_the_latest_dump_counts_whatever_its_size_or_place(self):
        first = self.dump(1, {"a": (10, 10)})
        last = self.dump(3, {"b": (5, 5), "a": (90, 20)})
        dumps = first, last, self.dump(2, {"a": (80, 70)})
        self.assertEqual(self.left(*dumps), 25)
        self.assertEqual(self.stacks("--metric", "alloc_space", *dumps), {"a": 90, "b": 5})
        done = self.run_tool("summary", *dumps)
        self.assertIn("app, 3 dumps, 2.0 s, complete", done.stdout)
        self.assertIn(f"{last}: the last of 3 heap dumps of one process", done.stderr)
        self.assertIn(f"tracekit diff {first} {last}", done.stderr)

    def test_another_process_is_added(self):
        first, grown = self.dump(1, {"a": (10, 10), "b": (9, 0)}), {"a": (50, 20), "b": (9, 0)}
        self.assertEqual(self.left(first, self.dump(2, grown)), 20)
        for why, other in {
            "program": self.dump(2, grown, program=b"/srv/proxy"),
            "build": self.dump(2, grown, build=b"c40b"),
            "load address": self.dump(2, grown, start=0x550000),
            "vDSO": self.dump(2, grown, vdso=0x7E0000),
            "same moment": self.dump(1, grown),
            "no time": self.dump(0, grown),
            "changes over a time": self.dump(2, grown, duration=10**9),
            "a counter fell": self.dump(2, {"a": (50, 20), "b": (8, 0)}),
        }.items():
            with self.subTest(why):
                self.assertEqual(self.left(first, other), 30)

    def test_replicas_each_count_with_their_last_dump(self):
        dumps = [
            self.dump(1, {"a": (10, 1), "b": (1, 0)}),
            self.dump(2, {"a": (1, 0), "b": (10, 20)}),
            self.dump(3, {"a": (20, 300), "b": (2, 0)}),
            self.dump(4, {"a": (2, 0), "b": (20, 4000)}),
        ]
        self.assertEqual(self.left(*dumps), 4300)
        processes = self.json("leaks", "--json", *dumps)["processes"]
        self.assertEqual([each["leaked_bytes"] for each in processes], [0, 0, 300, 4000])
        self.assertIn("4 dumps of 2 processes", self.run_tool("summary", *dumps).stdout)

    def test_ddtraces_heap_is_replaced_and_its_allocations_add_up(self):
        dumps = [
            self.dump(second, {"a": values}, name, DDTRACE, duration=10**9)
            for second, name, values in
            [(1, "app.7.1", (50, 1)), (2, "app.7.2", (5, 20)), (3, "app.8.1", (1, 300))]
        ]
        self.assertEqual(self.left(*dumps), 320)
        self.assertEqual(self.stacks("--metric", "alloc-space", *dumps), {"a": 56})
