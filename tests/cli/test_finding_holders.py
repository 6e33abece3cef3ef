"""What censuses add to the leak report: holders, keeping lines, causes and lost blocks."""

import collections
import re

from tests.cli.test_record_format import CODE_NODE, END, SNAPSHOT, capture, record
from tests.support.case import ROOT, Case
from tests.support.recording import RecordingCase, build

BLOCK, BLOCK_END, PYTHON_CODE, CENSUS, REFERENCE, HELD = 12, 13, 72, 73, 74, 75
HEAP_SAMPLING = 77
AT_EXIT, TELLS_LOST = 1, 2
ROOT_FLAGS = {"(lost)": 1, "(unreachable cycles)": 2}
TICKS, TICK_NS = 120, 10_000_000
LIBRARY = "/usr/lib/python3.11/registry.py"
STORAGE = "(storage)"


class Run:
    """A made-up run. A stack is "main:1>make:2", and a path has spaces between its steps."""

    own_file = "/app/app.py"

    def __init__(self):
        self.records, self.nodes, self.live, self.count = [], {(): 0}, {}, 0

    def node(self, frames):
        if frames not in self.nodes:
            parent, (name, line) = self.node(frames[:-1]), frames[-1].split(":")
            self.nodes[frames] = len(self.nodes)
            file = LIBRARY if name == "library" else self.own_file
            self.records += [record(PYTHON_CODE, 1, name.encode(), file.encode()),
                             record(CODE_NODE, parent, 0, 0, self.nodes[frames], int(line))]
        return self.nodes[frames]

    def add(self, stack, size, path, kind=""):
        node = self.node(tuple(stack.split(">")))
        self.records.append(record(BLOCK, size, node, 8))
        self.count += 1
        self.live[self.count] = [path, node, kind, size]
        return self.count

    def free(self, block):
        self.records.append(record(BLOCK_END, 2 * (self.count - block)))
        del self.live[block]

    def census(self, tick, flags=TELLS_LOST):
        rows, steps = collections.defaultdict(list), {(): 0}
        for path, node, kind, size in self.live.values():
            rows[tuple(re.split(" (?!cycles|lists)", path)), node, kind].append(size)
        self.records.append(record(CENSUS, tick * TICK_NS, flags, 0, len(rows)))
        for step in sorted({path[:n + 1] for path, _, _ in rows for n in range(len(path))}):
            steps[step] = len(steps)
            self.records.append(
                record(REFERENCE, steps[step[:-1]], ROOT_FLAGS.get(step[0], 0), step[-1].encode()))
        for (path, node, kind), sizes in rows.items():
            self.records.append(record(HELD, steps[path], node, sum(sizes), len(sizes),
                                       kind.encode()))

    def bytes(self):
        return capture(*self.records, record(END, (TICKS + 1) * TICK_NS, 0, 0, b""))


def play(*actors, at=(10, 25, 50, 80), last=AT_EXIT | TELLS_LOST, ticks=TICKS):
    run = Run()
    for tick in range(1, ticks + 1):
        for actor in actors:
            actor(run, tick)
        run.records.append(record(SNAPSHOT, tick * TICK_NS, 0))
        if tick in at:
            run.census(tick)
    if last is not None:
        run.census(ticks, last)
    return run


def items(stack, path, kind="str", size=2000, each=5, ticks=range(TICKS + 1)):
    def actor(run, tick):
        for _ in range(each if tick in ticks else 0):
            run.add(stack, size, path, kind)
    return actor


def once(stack, path, kind, size=56, count=1):
    return items(stack, path, kind, size, count, ticks=[1])


def storage(stack, path, kind=STORAGE, per_tick=40):
    """One block, which doubles."""
    def actor(run, tick):
        if not tick & (tick - 1):
            old = [block for block, held in run.live.items() if held[0] == path and held[2] == kind]
            run.add(stack, 2 * tick * per_tick, path, kind)
            for block in old:
                run.free(block)
    return actor


def a_list(stack, path, kind="list"):
    return once("main:1", path, kind), storage(stack, path)


def at_tick(when, action):
    return lambda run, tick: tick == when and action(run)


def lines(finding, key):
    return [place["line"] for place in finding[key]]


class HolderCase(Case):
    def findings(self, *actors, **options):
        self.write(play(*actors, **options))
        return self.json("leaks", "--json")["findings"]

    def only(self, *actors, **options):
        findings = self.findings(*actors, **options)
        self.assertEqual(len(findings), 1, findings)
        return findings[0]

    def text(self, *words):
        return re.sub(r"\s+", " ", self.run_tool("leaks", *words).stdout).replace("→", "->")


AUDIT = *a_list("main:2>keep:20", "app .AUDIT"), items("main:3>make:10", "app .AUDIT [*]")


class Holders(HolderCase):
    def test_every_surface_has_the_holder_and_the_line_that_stores(self):
        finding = self.only(*AUDIT)
        holder = finding["holder"]
        self.assertEqual((holder["path"], holder["container"], finding["lost"]),
                         ("app.AUDIT[*]", "list", False))
        self.assertEqual(holder["types"][0], {"name": "str", "count": 600, "bytes": 1_200_000})
        self.assertEqual([(p["line"], p["evidence"]) for p in finding["kept_at"]], [(20, "census")])
        self.assertRegex(self.text(),
                         r"held by app.AUDIT\[\*\] a list, 50 -> 600 items holding 600 str "
                         r".* kept at keep \S*app.py:20 made at make")
        self.assertNotIn("probably", self.text())
        self.assertIn("app.AUDIT[*],20", self.run_tool(
            "sql", "SELECT holder, kept_line FROM findings", "out.bin", "--csv").stdout)

    def test_a_distant_line_that_rebuilds_a_table_only_probably_keeps_its_items(self):
        def rebuilds(run, tick):
            if tick % 7 == 0:
                old, held = next(each for each in run.live.items() if each[1][2] == STORAGE)
                run.add("main:2>ping:20", held[3], "app .pending", STORAGE)
                run.free(old)
        table = (*a_list("main:2>ping:20", "app .pending", "dict"),
                 items("main:3>make:10", "app .pending {*}"))
        for actors, evidence in (table, "census"), ((*table, rebuilds), "resizes"):
            kept = self.only(*actors)["kept_at"]
            self.assertEqual([(p["line"], p["evidence"]) for p in kept], [(20, evidence)])

    def test_a_full_cache_whose_entries_got_larger_is_no_leak(self):
        def cache(larger_until):
            def actor(run, tick):
                for _ in range(5):
                    if len(run.live) == 100:
                        run.free(min(run.live))
                    size = 1000 + 100 * max(min(tick, larger_until) - 60, 0)
                    run.add("main:3>make:10", size, "app .cache {*}", "str")
            return actor
        self.assertEqual(self.findings(cache(80)), [])
        self.assertEqual(len(self.findings(cache(TICKS))), 1)

    def test_a_librarys_full_cache_is_not_made_a_leak_by_a_trickle_on_its_line(self):
        commit = "main:3>make:11>library:5"
        finding = self.only(*AUDIT, items("main:3>make:10", "app .AUDIT [*]", size=8000),
                            items(commit, "db .pages {*}", size=8000, ticks=range(50)),
                            items(commit, "db .states {*}", size=320))
        self.assertEqual(finding["holder"]["path"], "app.AUDIT[*]")

    def test_free_lists_are_no_second_leak_and_have_no_keeping_line(self):
        dead = items("main:4>query:30", "(free lists)", "tuple", size=64, each=100)
        self.assertEqual(self.only(*AUDIT, dead)["holder"]["path"], "app.AUDIT[*]")
        self.assertEqual(self.only(dead, *a_list("main:4>query:31", "app .ids"))["kept_at"], [])
        self.assertIn("Python keeps for reuse", self.text())

    def test_a_few_more_pointers_on_the_stack_are_not_the_holder(self):
        holder = self.only(items("main:3>make:10", "(stack) *", each=1, ticks=range(0, 121, 15)),
                           items("main:3>make:10", "(stack) * *"))["holder"]
        self.assertEqual((holder["path"], holder["last"]["count"]), ("(stack) → * → *", 600))

    def test_a_shorter_sample_that_could_miss_the_leak_proves_no_fix(self):
        self.write(play(*AUDIT), "a.bin")
        for ticks, doubt in (TICKS, None), (TICKS * 6 // 10, "sampled"):
            run = Run()
            run.records.append(record(HEAP_SAMPLING, 100_000))
            for tick in range(1, ticks + 1):
                block = run.add("main:3>make:10", 2000, "")
                run.free(block)
                run.records.append(record(SNAPSHOT, tick * TICK_NS, 0))
            self.write(capture(*run.records, record(END, ticks * TICK_NS, 0, 0, b"")), "b.bin")
            outcome = self.json("diff", "--json", "--leaks", "a.bin", "b.bin")["outcome"]
            self.assertEqual([cause["doubt_kind"] for cause in outcome["findings"]], [doubt])

    def test_without_a_census_nothing_is_claimed(self):
        finding = self.only(*AUDIT, at=(), last=None)
        self.assertEqual((finding["holder"], finding["lost"]), (None, None))
        self.assertIn("probably kept at", self.text())

    def test_the_path_is_cut_at_the_container_that_grows(self):
        finding = self.only(
            once("main:1", "app .topics {*}", "list", count=4),
            items("main:3>make:9", "app .topics {*} [*]", "Event", size=48),
            items("main:3>make:10", "app .topics {*} [*] .parts [*]"))
        self.assertEqual(finding["holder"]["path"], "app.topics{*}[*]")
        self.assertIn("4 of list, 50 -> 600 items", self.text())

    def test_an_object_that_the_items_share_is_a_holder_of_its_own(self):
        log = "app .AUDIT [*] .server .log"
        findings = self.findings(
            *AUDIT, once("main:1", "app .AUDIT [*] .server", "Server"),
            *a_list("main:2>note:30", log), items("main:3>make:11", log + " [*]", size=900))
        self.assertEqual([(f["holder"]["path"], lines(f, "kept_at")) for f in findings],
                         [("app.AUDIT[*]", [20]), ("app.AUDIT[*].server.log[*]", [30])])

    def test_objects_that_only_get_larger_are_not_called_containers(self):
        self.only(once("main:1", "app .notes {*}", "bytearray", count=50),
                  items("main:2>note:8", "app .notes {*}", STORAGE))
        self.assertRegex(self.text(), "50 objects that get larger.* with 1.2 MB of storage")

    def test_containers_that_were_made_after_the_early_census_are_not_what_grows(self):
        finding = self.only(items("main:1", "app .topics {*}", "list", 56, 30, ticks=[2]),
                            items("main:3>make:10", "app .topics {*} [*]"), at=(1, 80))
        self.assertEqual(finding["holder"]["path"], "app.topics{*}[*]")

    def test_a_leak_keeps_its_holder_while_the_program_idles(self):
        busy = items("main:3>make:10", "app .AUDIT [*]", ticks=range(41))
        holder = self.only(AUDIT[0], busy)["holder"]
        self.assertEqual((holder["path"], holder["kind"]), ("app.AUDIT[*]", "container"))

    def test_the_interpreters_state_is_no_chain(self):
        self.only(items("main:3>make:9", "(interpreter)", "method", 64, 1),
                  items("main:3>make:10", "(interpreter) .data"))
        self.assertIn("held by (interpreter) 100.0 kB -> 1.2 MB", self.text())

    def test_a_cache_that_has_filled_is_not_the_holder(self):
        cache = items("main:3>make:10", "app .CACHE {*}", each=60, ticks=range(40))
        holder = self.only(*AUDIT, cache, at=(10, 25, 80))["holder"]
        self.assertEqual((holder["path"], holder["partial"]), ("app.AUDIT[*]", False))

    def test_nor_is_a_batch_in_flight(self):
        batch = items("main:3>make:10", "main() .batch [*]", each=2000, ticks=[TICKS])
        self.assertEqual(self.only(*AUDIT, batch)["holder"]["path"], "app.AUDIT[*]")

    def test_a_holder_of_half_the_growth_says_so_and_one_of_a_fifth_is_none(self):
        spread = [items("main:3>make:10", f"app .list{n} [*]") for n in range(5)]
        self.assertTrue(self.only(*spread[:2])["holder"]["partial"])
        self.assertIn("partly held by", self.text())
        self.assertIsNone(self.only(*spread)["holder"])

    def test_a_leak_that_is_cleared_before_exit_keeps_its_holder(self):
        clear = at_tick(TICKS, lambda run: [run.free(block) for block in list(run.live)])
        finding = self.only(*AUDIT, clear)
        self.assertEqual((finding["holder"]["path"], lines(finding, "kept_at")),
                         ("app.AUDIT[*]", [20]))

    def test_what_main_held_was_not_lost_while_it_ran(self):
        def leave(run):
            for held in run.live.values():
                held[0] = "(lost)"

        finding = self.only(items("main:3>make:10", "(stack) *", ""), at_tick(TICKS, leave))
        self.assertEqual((finding["holder"]["path"], finding["lost"]), ("(stack) → *", False))
        self.assertEqual(self.json("leaks", "--json")["lost_bytes"], 1_200_000)

    def test_a_rust_thread_local_has_the_name_that_was_written(self):
        root = "app::SEEN::{{constant}}::{{closure}}::VAL"
        self.assertEqual(self.only(items("main:3", root, ""))["holder"]["path"], "app::SEEN")

    def test_many_censuses_give_the_same(self):
        self.assertEqual(self.only(*AUDIT, at=range(TICKS))["holder"]["last"]["count"], 600)

    def test_lost_blocks_and_cycles_have_advice_and_no_keeper(self):
        for root, advice in ("(lost)", "overwrites"), ("(unreachable cycles)", "gc.disable"):
            lost = root == "(lost)"
            finding = self.only(*AUDIT[:2], items("main:3>make:10", root + " *"))
            self.assertEqual((finding["holder"]["path"], finding["lost"], finding["kept_at"]),
                             (root, lost, []))
            self.assertIn(advice, self.text())


class Keepers(HolderCase):
    def test_a_nearer_container_under_another_path_is_not_named(self):
        finding = self.only(*AUDIT, *a_list("main:3>make:11", "app .TIMES"))
        self.assertEqual(lines(finding, "kept_at"), [20])

    def test_a_line_that_only_reserved_the_storage_is_not_named(self):
        finding = self.only(once("main:1", "app .AUDIT", STORAGE, 8000), AUDIT[2],
                            *a_list("main:3>make:11", "app .TIMES"))
        self.assertEqual(finding["kept_at"], [])
        self.assertIn("does not show which line", self.text())

    def test_a_librarys_container_is_kept_by_the_line_whose_items_stay(self):
        timers = a_list("main:3>nap:21>library:2", "registry .TIMERS")
        for made, kept in ("main:3>arm:20>library:1", 20), ("main:3>make:10", 21):
            finding = self.only(*timers, items(made, "registry .TIMERS [*]"))
            self.assertEqual(lines(finding, "kept_at"), [kept])

    def test_of_lines_that_take_turns_to_enlarge_it_the_nearest_comes_first(self):
        def enlarge(run, tick):
            storage("main:3>make:11" if tick == 32 else "main:2>ping:30", "app .AUDIT")(run, tick)

        self.assertEqual(lines(self.only(AUDIT[0], enlarge, AUDIT[2]), "kept_at"), [11, 30])

    def test_a_comparison_says_probably_only_without_a_census(self):
        self.write(play(once("main:1", "app .AUDIT", "list"), AUDIT[1]), "fixed.bin")
        for options, label in ({}, "kept at"), ({"at": (), "last": None}, "probably kept at"):
            self.write(play(*AUDIT, **options))
            self.assertRegex(self.text("fixed.bin", "--baseline", "out.bin"),
                             rf"app.py:10 {label} keep")

    def test_a_chain_is_probably_kept_where_its_links_are_made(self):
        finding = self.only(items("main:3>step:11", "main() .now .before", "State", 48),
                            items("main:3>step:10", "main() .now .before .data"))
        self.assertEqual((finding["holder"]["path"], finding["holder"]["kind"]),
                         ("main().now.before", "chain"))
        self.assertRegex(self.text(), r"probably kept at step \S*app.py:11")

    def test_a_cached_function_is_kept_at_its_decorator(self):
        finding = self.only(once("module:5", "app .price", "functools._lru_cache_wrapper"),
                            *a_list("main:3", "app .price *", "dict"), items("main:3>price:7",
                                                                             "app .price * {*}"))
        self.assertEqual(lines(finding, "kept_at"), [5])

    def test_a_buffer_is_its_own_holder(self):
        finding = self.only(once("main:1", "app .log", "bytearray"),
                            lambda run, tick: run.add("main:2>note:8", 9000, "app .log", STORAGE))
        self.assertEqual((finding["holder"]["path"], finding["holder"]["kind"]),
                         ("app.log", "buffer"))

    def test_native_storage_is_known_by_being_resized(self):
        finding = self.only(storage("main:2>keep:20", "table", ""),
                            items("main:3>make:10", "table *", ""))
        self.assertEqual([(p["line"], p["evidence"]) for p in finding["kept_at"]], [(20, "census")])


class Causes(HolderCase):
    def test_lines_under_one_holder_are_one_cause(self):
        late = items("main:4>other:30", "app .AUDIT [*]", ticks=range(60, TICKS + 1))
        self.assertEqual(len(self.findings(AUDIT[2], late, at=(), last=None)), 2)
        self.assertEqual(lines(self.only(AUDIT[2], late), "allocated_at"), [10, 30])

    def test_leaks_in_exact_step_under_two_holders_are_two(self):
        actors = (*AUDIT, *a_list("main:2>keep:21", "app .SEEN"),
                  items("main:3>make:11", "app .SEEN [*]", size=900))
        self.only(*actors, at=(), last=None)
        self.assertEqual(
            [(f["holder"]["path"], lines(f, "allocated_at"), lines(f, "kept_at"))
             for f in self.findings(*actors)],
            [("app.AUDIT[*]", [10], [20]), ("app.SEEN[*]", [11], [21])])

    def test_weak_references_to_a_leak_are_part_of_it(self):
        self.only(*AUDIT, items("main:3>make:11", "app .ALL {*}", "weakref.ReferenceType", 900))

    def test_so_is_a_librarys_small_registry_but_not_the_users_own(self):
        entries = items("main:3>make:11", "registry .ALL [*]", size=200, each=10), AUDIT[2]
        self.only(*AUDIT, *entries, *a_list("main:3>make:11>library:1", "registry .ALL"))
        self.assertEqual(len(self.findings(*AUDIT, *entries,
                                           *a_list("main:2>keep:21", "registry .ALL"))), 2)

    def test_a_far_line_that_refills_a_free_list_comes_last(self):
        for kind, expected in ("tuple", [10, 40]), ("Point", [40, 10]):
            far = items("main:4>parse:30>split:40", "app .AUDIT [*] [*]", kind, size=64, each=200)
            finding = self.only(*AUDIT[:2], items("main:3>make:10", "app .AUDIT [*]", size=401),
                                far)
            self.assertEqual(lines(finding, "allocated_at"), expected)


class Turnover(HolderCase):
    FILL = items("main:3>make:10", "table *", "", ticks=range(41))

    def replace(self, age, size):
        """Adds a block in each tick, and frees the one of that age."""
        blocks = collections.deque()

        def actor(run, tick):
            blocks.append(run.add("main:3>make:10", size, "table *"))
            if tick > age:
                run.free(blocks.popleft())
        return actor

    def test_a_full_cache_of_equal_entries_is_no_leak(self):
        self.assertEqual(self.findings(self.replace(40, 10_000)), [])

    def test_a_leak_that_waits_with_a_timer_or_a_buffer_in_flight_is_one(self):
        for age, size in (5, 100), (1, 10_000):
            self.only(Turnover.FILL, self.replace(age, size))


class Lost(HolderCase):
    ACTORS = (once("main:2>drop:5", "(lost)", "", 1000),
              once("main:3>link:9", "(lost) *", "", 1000, 9),
              once("main:4", "table", "", 7000), once("main:5", "(unreachable cycles)", "list"))

    def gate(self, *words, status):
        return self.json("leaks", "--json", "--fail-on-lost", *words, status=status)

    def test_a_run_too_short_for_a_verdict_is_gated(self):
        self.write(play(*self.ACTORS, ticks=3))
        report = self.gate("9999", status=1)
        self.assertEqual([(line["line"], line["bytes"], line["indirect_bytes"])
                          for line in report["lost_at"]],
                         [(9, 9000, 9000), (5, 1000, 0)])
        self.assertEqual(self.gate("10000", status=0)["lost_bytes"], 10_000)
        self.assertRegex(self.text(), r"10.0 kB was lost.* 9.0 kB in 9 blocks link \S+ indirectly "
                                      r"1.0 kB in 1 block drop")

    def test_filters_and_suppressions_apply(self):
        self.write(play(*self.ACTORS))
        self.write("leak:link\n", "rules")
        for words, lost in ((("--suppressions", "rules"), 1000), (("--focus", "link"), 9000),
                            (("--ignore", "link|drop"), 0)):
            self.assertEqual(self.gate("9000", *words, status=0)["lost_bytes"], lost)

    def test_a_range_has_what_was_lost_in_it(self):
        self.write(play(items("main:2", "(lost)", "", 100, 1)))
        self.assertEqual(self.gate("1MB", "--to", "0.6s", status=0)["lost_bytes"], 5000)
        self.assertAlmostEqual(self.gate("1MB", "--from", "1s", status=0)["lost_bytes"], 2000,
                               delta=100)

    def test_without_a_census_that_tells_the_gate_cannot_judge(self):
        for last in None, AT_EXIT:
            self.write(play(*self.ACTORS[2:], at=(), last=last))
            report = self.gate("0", status=3)
            self.assertEqual((report["lost_bytes"], report["gates"][0]["doubt_kind"]),
                             (None, "no-census"))

    def test_an_early_census_can_fail_a_gate_but_not_pass_it(self):
        self.write(play(*self.ACTORS, last=None))
        self.gate("0", status=1)
        self.assertEqual(self.gate("1MB", status=3)["gates"][0]["doubt_kind"], "early-census")


class Recorded(RecordingCase):
    def test_the_native_example_has_a_held_leak_and_a_lost_one(self):
        self.record("--", build("examples/sessions.c"))
        source = (ROOT / "examples/sessions.c").read_text().splitlines()
        held, lost = self.json("leaks", "--json")["findings"]
        self.assertEqual((held["holder"]["path"], held["lost"], lost["lost"]),
                         ("sessions → *", False, True))
        self.assertIn("realloc", source[held["kept_at"][0]["line"] - 1])
        self.assertIn("REPLY_BYTES", source[lost["allocated_at"][0]["line"] - 1])

    def test_a_map_is_probably_kept_where_its_small_nodes_are_made(self):
        self.record("--census-every", "50ms", "--", build("finding_map.cc"))
        source = (ROOT / "tests/programs/finding_map.cc").read_text().splitlines()
        finding, = self.json("leaks", "--json")["findings"]
        self.assertRegex(finding["holder"]["path"], "^pages")
        self.assertIn("emplace", source[finding["kept_at"][0]["line"] - 1])
