from tests.support.case import Case
from tests.support.profiles import message, pprof

CPU = [("samples", "count"), ("cpu", "nanoseconds")]
HEAP = [("alloc_space", "bytes"), ("inuse_objects", "count"), ("inuse_space", "bytes")]


class Pprof(Case):
    def default_of(self, content):
        return self.json("info", "--json", self.write(content))["default_metric"]

    def test_the_default_is_the_stated_type_or_the_last_with_a_value(self):
        full, empty = [("f", [1, 2, 3], {})], [("f", [1, 0, 0], {})]
        self.assertEqual(self.default_of(pprof(HEAP, full, default="alloc_space")), "alloc_space")
        self.assertEqual(self.default_of(pprof(HEAP, full)), "inuse_space")
        self.assertEqual(self.default_of(pprof(HEAP, full, default="other")), "inuse_space")
        self.assertEqual(self.default_of(pprof(HEAP, empty)), "alloc_space")

    def test_bytes_take_their_counts_from_the_objects(self):
        self.write(pprof(HEAP, [("f", [900, 7, 700], {})]))
        self.assertEqual([row[1:] for row in self.export()], [(700, 7)])
        self.assertEqual(self.json("leaks", "--json")["sites"][0]["bytes"], 700)

    def test_types_of_one_name_can_each_be_chosen(self):
        types = [("cpu", "count"), ("cpu", "ticks"), ("cpu", "ticks"), ("cpu-ticks-2", "count")]
        self.write(pprof(types, [("f", [1, 20, 300, 4000], {})]))
        names = [metric["name"] for metric in self.json("info", "--json")["metrics"]]
        self.assertEqual({name: self.export("--metric", name)[0][1:] for name in names},
                         {"cpu": (1, 1), "cpu-ticks": (20, 1), "cpu-ticks-3": (300, 1),
                          "cpu-ticks-2": (4000, 4000)})

    def test_a_time_takes_its_counts_from_the_count_of_the_same_name(self):
        self.write(pprof([("cpu", "count"), ("cpu", "nanoseconds")], [("f", [7, 700], {})]))
        self.assertEqual([row[1:] for row in self.export()], [(700, 7)])

    def test_times_and_sizes_are_shown_as_such_in_any_unit(self):
        for unit, value, shown in [
            ("microseconds", 1_500_000, "1.5 s"),
            ("Milliseconds", 250, "250 ms"),
            ("s", 200, "3m 20s"),
            ("kilobytes", 2000, "2.0 MB"),
            ("hours", 10**9, "1,000,000,000 hours"),
            ("ticks", 1500, "1,500"),
        ]:
            with self.subTest(unit):
                self.write(pprof([("cost", unit)], [("f", [value], {})]))
                self.assertIn(f" {shown} of cost", self.run_tool("summary").stdout)
                report = self.json("summary", "--json")
                self.assertEqual((report["unit"], report["total"]["value"]), (unit, value))

    def test_a_limit_on_a_time_is_converted_to_the_metrics_unit(self):
        for name, value in ("before", 1000), ("after", 251_000):
            self.write(pprof([("wall", "microseconds")], [("f", [value], {})]), name)
        for limit, status in ("250ms", 0), ("249ms", 1), ("250000", 0), ("249999", 1):
            self.run_tool("diff", "before", "after", "--fail-on-increase", limit, status=status)

    def test_inlined_lines_empty_stacks_and_arbitrary_ids(self):
        samples = [("main+a+b;c", [1, 10], {}), ("", [1, 5], {}), ("main+a+b;c", [1, 1], {})]
        self.write(pprof(CPU, samples, ids=lambda n: (1 << 63) - n))
        self.assertEqual(self.stacks(), {"main>a>b>c": 11, "": 5})
        query = "SELECT DISTINCT function FROM site_frames WHERE inlined ORDER BY 1"
        self.assertEqual(self.run_tool("sql", "--csv", query).stdout.split()[1:], ["a", "b"])

    def test_labels_and_threads_select(self):
        self.write(pprof([("lock-acquire-wait", "nanoseconds")], [
            ("a", [1], {"thread id": "7", "thread name": "first", "lock name": "db.py:3"}),
            ("b", [2], {"thread id": "7", "thread name": "reused", "size": 64}),
            ("c", [4], {"thread name": "loader", "lock name": "db.py:3"}),
        ]))
        self.assertEqual(self.stacks("--label", "lock name=db.py:3"), {"a": 1, "c": 4})
        self.assertEqual(self.stacks("--label", "size=64"), {"b": 2})
        self.assertEqual(self.stacks("--thread", "7"), {"a": 1, "b": 2})
        self.assertEqual(self.stacks("--thread", "reused"), {"b": 2})
        self.assertEqual(self.stacks("--thread", "loader"), {"c": 4})

    def test_ddtrace_opens_on_time_and_names_its_units_and_labels(self):
        info = self.run_tool("info", self.fixture("pprof/ddtrace-1.17.pprof")).stdout
        self.assertRegex(info, "Default metric +cpu-time")
        self.assertRegex(info, r"lock-release-hold \(nanoseconds\)")
        self.assertRegex(info, "Labels .*exception type")
        self.assertNotIn("span id", info)

    def test_omitted_roots_merge(self):
        roots = "<1 frame omitted>", "<38 frames omitted>"
        self.write(pprof(CPU, [(f"{root};f", [1, 1], {}) for root in roots]))
        self.assertEqual(self.stacks(), {"<frames omitted>>f": 2})

    def test_dropped_frames_give_their_cost_to_the_caller(self):
        stacks = {"tc_start;main;tc_new(int);sbrk": 1, "main;tc_keep": 2}
        samples = [(stack, [1, value], {}) for stack, value in stacks.items()]
        self.write(pprof(CPU, samples, drop="tc_[a-z]*", keep="tc_keep"))
        self.assertEqual(self.stacks(), {"tc_start>main": 1, "main>tc_keep": 2})

    def test_negative_values_are_kept_apart_from_positive_ones(self):
        self.write(pprof(HEAP[2:], [("grew", [500], {}), ("shrank", [-200], {})]))
        self.assertEqual(self.stacks(), {"grew": 500, "shrank": -200})
        self.assertIn("500 B up and 200 B down", self.run_tool("summary").stdout)

    def test_unknown_fields_are_skipped(self):
        unknown = message((99, b"later"), (100, 5)) + b"\xa5\x06abcd"
        self.write(unknown + pprof(CPU, [("f", [1, 3], {})]) + unknown)
        self.assertEqual(self.stacks(), {"f": 3})

    def test_parse_prints_each_field(self):
        lines = self.run_tool("parse", self.write(pprof(CPU, [("f;g", [1, -3], {})]))).stdout
        self.assertIn("SAMPLE location_id=2,1 value=1,-3\n", lines)
        self.assertIn("STRING index=3 text=cpu\n", lines)

    def test_a_fault_after_everything_needed_gives_a_partial_report(self):
        self.write(pprof(CPU, [("f", [1, 3], {})]) + b"\x12\x40\x08")
        self.assertEqual(self.stacks(status=3), {"f": 3})

    def test_one_long_name_cannot_make_a_huge_store(self):
        functions = [(5, message((1, number), (2, 3), (4, 3))) for number in range(1, 2000)]
        self.write(pprof(CPU[:1], []) + message((6, b"x" * 10**6), *functions))
        self.assertIn("bytes of names", self.refused("info"))

    def test_a_profile_that_does_not_fit_together_is_refused_with_the_cause(self):
        good = pprof(CPU, [("f", [1, 3], {})])
        for content, cause in [
            (good[:-4], "cut short"),
            (good + good, "defined twice"),
            (good + message((2, message((1, 9), (2, 1), (2, 1)))), "location 9 is used but not"),
            (good + message((2, message((2, 1)))), "1 value for 2 sample types"),
            (good + message((2, b"\xff")), "a Sample message is corrupt"),
            (good + message((14, 99)), "string 99 is used but not defined"),
            (pprof([(f"t{n}", "count") for n in range(65)], []), "limit of 64 metrics"),
            (pprof(CPU, [("f", [1, 1 << 62], {})] * 2), "more than the limit of 2^62"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.refused("info", self.write(content)))
