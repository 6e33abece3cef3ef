"""`diff` and `leaks --baseline`: which leaks were fixed, which are new, and which remain."""

from tests.support.case import Case
from tests.support.writer import MMAP, Capture

ARENA = 1 << 20
LEAK = {"main:5>handle:40": 10_000}


def run(leaks=None, work=None, ticks=100, ms=10, held=None, until=None, file="app.py", **options):
    """Each of `leaks`, `work` and `held` maps stacks to sizes: kept at each tick (up to `until`),
    freed at once, and kept from the start."""
    capture = Capture(**options)

    def allocate(stack, size):
        parts = (part.split(":") for part in stack.split(">"))
        return capture.allocate([(name, file, int(line)) for name, line in parts], size)

    for stack, size in (held or {}).items():
        allocate(stack, size)
    for tick in range(ticks):
        for stack, size in (leaks or {}).items():
            if until is None or tick < until:
                allocate(stack, size)
        blocks = [allocate(*each) for each in {"main:3": 100, **(work or {})}.items()]
        capture.tick(ms)
        for block in blocks:
            capture.free(block)
    return capture


class Compared(Case):
    def compare(self, before, after, *flags):
        """The outcome, on which both commands agree."""
        self.write(before, "a.bin")
        self.write(after, "b.bin")
        self.diff = self.json("diff", "--json", "--leaks", "a.bin", "b.bin", *flags)
        self.leaks = self.json("leaks", "--json", "b.bin", "--baseline", "a.bin", *flags)
        self.assertEqual(self.diff["outcome"], self.leaks["outcome"])
        self.assertEqual(self.diff["renamed"], self.leaks["renamed"])
        return self.diff["outcome"]

    def fates(self, before, after, *flags):
        return [
            (cause["doubt_kind"] or cause["status"], cause["function"], cause["line"])
            for cause in self.compare(before, after, *flags)["findings"]
        ]

    def texts(self):
        commands = ("diff", "a.bin", "b.bin"), ("leaks", "b.bin", "--baseline", "a.bin")
        return [self.run_tool(*words).stdout for words in commands]


class Fates(Compared):
    def test_the_first_line_says_what_was_fixed_and_what_is_new(self):
        outcome = self.compare(run(LEAK), run({"main:6>audit:70": 2_000}, work=LEAK))
        self.assertEqual(outcome["summary"], "1 leak fixed (handle), 1 is new (audit).")
        self.assertEqual([outcome["counts"][fate] for fate in ("fixed", "new")], [1, 1])
        fixed = outcome["findings"][1]
        self.assertEqual((fixed["before"]["bytes"], fixed["after"]["bytes"]), (10**6, 0))
        for text in self.texts():
            self.assertEqual(text.splitlines()[0], outcome["summary"])
            self.assertRegex(text, r"NEW +audit  app.py:70\n.*\n +FIXED +handle  app.py:40\n")

    def test_a_second_leak_in_the_same_finding_is_in_the_first_line(self):
        one, two = run(LEAK), run({**LEAK, "main:5>handle:44": 3_000})
        self.assertEqual(
            self.compare(one, two)["summary"],
            "1 leak remains (handle), 1 line began growing (handle).",
        )
        self.assertIn("began growing at handle  app.py:44", self.texts()[0])
        before = self.compare(two, one)["findings"][0]["before"]
        self.assertEqual([frame["line"] for frame in before["only_here"]], [44])
        self.assertIn("1 line stopped growing", self.diff["outcome"]["summary"])
        self.assertNotIn("stopped", self.compare(two, run(LEAK, ticks=45))["summary"])

    def test_two_clean_runs_have_no_leak(self):
        self.assertEqual(self.compare(run(), run())["summary"], "No leak in either run.")

    def test_a_leak_is_better_or_worse_from_one_and_a_half_times(self):
        for size, fate in (
            (6_500, "better"), (7_000, "remains"), (14_500, "remains"), (15_500, "worse")
        ):
            after = run({"main:5>handle:40": size})
            self.assertEqual(self.fates(run(LEAK), after), [(fate, "handle", 40)])

    def test_a_slower_machine_or_a_longer_run_changes_no_leak(self):
        for after in run(LEAK, ms=30), run(LEAK, ticks=300):
            self.assertEqual(self.fates(run(LEAK), after), [("remains", "handle", 40)])

    def test_a_leak_that_is_only_suppressed_is_not_fixed(self):
        self.write("leak:handle\n", "rules")
        self.assertEqual(self.fates(run(LEAK), run(LEAK), "--suppressions", "rules"), [])

    def test_profiles_without_a_timeline_have_no_outcome(self):
        self.write("main;work 5\n", "a.txt")
        self.assertIsNone(self.json("diff", "--json", "a.txt", "a.txt")["outcome"])


class Evidence(Compared):
    def test_a_run_of_under_half_the_length_proves_neither_a_fix_nor_a_new_leak(self):
        long, short = run(LEAK, ticks=200), run(work=LEAK, ticks=98)
        self.assertEqual(self.fates(long, short), [("shorter", "handle", 40)])
        self.assertEqual(self.leaks["gone"], [])
        for text in self.texts():
            self.assertNotIn("fixed", text.lower())
            self.assertIn("the later run is much shorter", text)
        self.assertEqual(self.compare(short, long)["summary"], "1 leak may be new (handle).")
        self.assertEqual(self.fates(long, run(work=LEAK, ticks=102)), [("fixed", "handle", 40)])

    def test_runs_too_short_for_a_verdict_still_compare_bytes(self):
        self.assertEqual(self.fates(run(LEAK), run(ticks=5)), [("unjudged", "handle", 40)])
        outcome = self.compare(run(LEAK, ticks=5), run(ticks=5))
        self.assertEqual((outcome["judged"], outcome["after"]["doubt_kind"]), (False, "too-short"))
        self.assertEqual(
            [(row["function"], row["before"], row["after"]) for row in outcome["left"]],
            [("handle", 50_000, 0)],
        )
        for text in self.texts():
            self.assertRegex(text, r"^No verdict.*50.0 kB before, 0 B")
            self.assertRegex(text, r"-50.0 kB +50.0 kB +0 B  handle")

    def test_a_run_that_hides_small_objects_proves_no_fix(self):
        fates = self.fates(run(LEAK), run(traced=False))
        self.assertEqual(fates, [("recorded-otherwise", "handle", 40)])

    def test_code_that_did_not_run_is_not_fixed(self):
        before = run({"main:5>export:20>encode:40": 10_000})
        self.assertEqual(self.fates(before, run()), [("not-run", "encode", 40)])
        after = run(work={"main:5>export:20": 10})
        self.assertEqual(self.fates(before, after), [("fixed", "encode", 40)])

    def test_another_program_fixes_nothing(self):
        self.assertEqual(self.fates(run(LEAK), run(file="other.py")), [("not-run", "handle", 40)])

    def test_a_line_that_rises_too_little_for_a_verdict_is_not_fixed(self):
        before = run({"main:5>handle:40": 2_000})
        for size, fate in (220, "still-rising"), (180, "fixed"):
            after = run({"main:5>handle:40": size})
            self.assertEqual(self.fates(before, after), [(fate, "handle", 40)])

    def test_a_line_that_holds_as_much_is_fixed_only_by_a_run_twice_as_long(self):
        for size, ticks, fate in (
            (800_000, 190, "holds-as-much"), (800_000, 210, "fixed"), (740_000, 100, "fixed")
        ):
            after = run(held={"main:5>handle:40": size}, ticks=ticks)
            self.assertEqual(self.fates(run(LEAK), after), [(fate, "handle", 40)])

    def test_a_leak_that_was_freed_at_exit_is_compared_by_what_it_held(self):
        before, blocks = Capture(), []
        for _ in range(100):
            blocks.append(before.allocate("main:5>handle:40", 10_000))
            before.tick()
        for block in blocks:
            before.free(block)
        for size, fate in (900_000, "holds-as-much"), (100_000, "fixed"):
            after = run(held={"main:5>handle:40": size})
            self.assertEqual(self.fates(before, after), [(fate, "handle", 40)])

    def test_a_line_that_is_paired_with_its_neighbour_is_not_fixed(self):
        before = run({"main:5>handle:40": 2_000})
        decoy = {"main:5>handle:40": 2_000}
        for after, fate in (
            (run({"main:5>handle:41": 400}, work=decoy), "still-rising"),
            (run(held={"main:5>handle:41": 200_000}, work=decoy), "holds-as-much"),
        ):
            self.assertEqual(self.fates(before, after), [(fate, "handle", 40)])

    def test_what_a_neighbour_held_all_along_stands_against_no_fix(self):
        table = {"main:5>handle:41": 5_000_000}
        self.assertEqual(self.fates(run(LEAK, held=table), run(work=LEAK, held=table)),
                         [("fixed", "handle", 40)])

    def test_a_bounded_cache_is_a_fix(self):
        self.assertEqual(self.fates(run(LEAK), run(LEAK, until=20)), [("fixed", "handle", 40)])


class Following(Compared):
    def renamed(self):
        return {row["before"]["function"]: row["after"]["function"] for row in self.diff["renamed"]}

    def test_a_renamed_function_and_its_renamed_caller_are_followed(self):
        before = run({"main:5>serve:20>handle:40": 10_000})
        after = run({"main:9>dispatch:31>respond:55": 10_000})
        self.assertEqual(self.fates(before, after), [("remains", "respond", 55)])
        self.assertEqual(self.renamed(), {"serve": "dispatch", "handle": "respond"})
        self.assertEqual((self.diff["functions"], self.leaks["gone"]), ([], []))
        self.assertRegex(self.texts()[0], r"(?s)was handle  app.py:40.*serve  app.py  is now  disp")

    def test_a_copy_of_the_script_is_followed(self):
        after = run({"main:5>respond:40": 10_000}, file="fixed.py")
        self.assertEqual(self.fates(run(LEAK), after), [("remains", "respond", 40)])

    def test_renamed_siblings_keep_their_order(self):
        before = run(work={"main:5>a:10": 100, "main:6>b:20": 100})
        self.compare(before, run(work={"main:6>x:25": 100, "main:5>y:15": 100}))
        self.assertEqual(self.renamed(), {"a": "y", "b": "x"})

    def test_no_rename_is_guessed_among_more_than_256_candidates(self):
        for count, followed in (256, 256), (257, 0):
            runs = (
                run(held={f"main:5>{name}{i}:{i + 10}": 8 for i in range(count)}) for name in "ab"
            )
            self.compare(*runs)
            self.assertEqual(len(self.renamed()), followed)

    def test_another_caller_or_unlike_blocks_make_another_function(self):
        work = {"main:7>idle:90": 10}
        for stack, size, renamed in (
            ("main:7>idle:91>audit:40", 10_000, {}),
            ("main:5>audit:40", 41_000, {}),
            ("main:5>audit:40", 39_000, {"handle": "audit"}),
        ):
            self.compare(run(LEAK, work), run({stack: size}, work))
            self.assertEqual(self.renamed(), renamed)

    def test_a_line_is_followed_when_its_neighbour_takes_its_number(self):
        before = run(LEAK, work={"main:5>handle:39": 2_000})
        moved = run({"main:5>handle:41": 10_000}, work={"main:5>handle:40": 2_000})
        self.assertEqual(self.fates(before, moved), [("remains", "handle", 41)])
        swapped = run({"main:5>handle:40": 2_000}, work={"main:5>handle:41": 10_000})
        self.assertEqual(
            self.fates(before, swapped), [("new", "handle", 40), ("fixed", "handle", 40)]
        )

    def test_a_leak_that_moved_into_a_helper_remains(self):
        after = run({"main:5>handle:40>remember:80": 10_000})
        self.assertEqual(self.fates(run(LEAK), after), [("remains", "remember", 80)])
        self.assertEqual(self.diff["outcome"]["summary"], "1 leak remains (remember), none new.")


class Arenas(Compared):
    def capture(self, needer, count=1):
        capture = run(work={"main:5>first:1": 8, "main:5>second:2": 8}, traced=False)
        for _ in range(count):
            capture.allocate(f"main>{needer}", ARENA, MMAP)
        capture.allocate("main>mapper", 3 * ARENA, MMAP)
        return capture

    def test_diff_does_not_blame_whoever_needed_an_arena(self):
        self.compare(self.capture("first"), self.capture("second", 2))
        rows = [(row["function"], row["total"]["change"]) for row in self.diff["functions"]]
        self.assertEqual(rows, [("(small objects)", ARENA)])

    def test_reports_pool_arenas_and_exports_do_not(self):
        self.write(self.capture("first"))
        for command, key in ("summary", "rows"), ("tree", "nodes"):
            for flags, owner in ((), "(small objects)"), (("--all-frames",), "first"):
                report = self.json(command, "--json", "--leaks", *flags)
                own = {row["function"]: row["own"]["value"] for row in report[key]}
                self.assertEqual((own[owner], own["mapper"]), (ARENA, 3 * ARENA))
                self.assertEqual(sum(own.values()), 4 * ARENA)
        self.assertEqual(self.stacks("--leaks")["main>first"], ARENA)


class TiedLines(Case):
    def test_a_line_that_has_not_moved_is_paired_with_itself(self):
        """A sparse sample may show only one line of a function, and nothing that it calls."""
        work = {"main:5>handle:39": 50, "main:5>handle:40>store:7": 5000, "main:5>handle:41": 50,
                "main:5>handle:40": 3000}
        self.write(run(LEAK, work, held={"main:5>handle:39": 50}), "before.bin")
        self.write(run(held=LEAK), "after.bin")
        text = self.run_tool("diff", "before.bin", "after.bin").stdout
        self.assertIn("left 1.0 MB before, 10.0 kB now", text)
