"""Findings: which lines are one cause, which line keeps the memory, and which is not blamed."""

import itertools
import random

from tests.cli.test_wrappers import Native as UntimedHeaptrack
from tests.support.case import ROOT, Case
from tests.support.writer import MALLOC, MMAP, PYMALLOC, Capture, frames

TICKS = 120
REALLOC = 4
STDLIB = "/usr/lib/python3.11/"


def leak(spec, size=2000, each=5, allocator=MALLOC, ticks=range(TICKS), chance=1.0, seed=0):
    """Blocks that stay. Like every actor, it takes the capture and gives what to do in a tick."""

    def actor(capture):
        luck = random.Random(seed)

        def step(tick):
            for _ in range(each if tick in ticks else 0):
                if luck.random() < chance:
                    capture.allocate(spec, size, allocator)

        return step

    return actor


def table(spec, per_tick=40, factor=2.0, until=TICKS, rebuilt_at=(), emptied_at=(), **options):
    """One block, replaced by a larger one whenever it is full."""

    def actor(capture):
        state = {"block": None, "size": 0, "used": 0}

        def replace(size):
            if state["block"] is not None:
                capture.free(state["block"])
            state.update(block=capture.allocate(spec, size, **options), size=size)

        def step(tick):
            if tick in emptied_at:
                state["used"] = 0
                replace(64)
            state["used"] += per_tick if tick < until else 0
            while state["size"] < state["used"]:
                replace(int(max(state["size"], 64) * factor))
            if tick in rebuilt_at:
                replace(state["size"])

        return step

    return actor


def cache(spec, length, size=lambda tick: 20_000, shared=None):
    """Keeps its last `length` blocks. `spec` may be a function of the tick."""

    def actor(capture):
        held = [] if shared is None else shared

        def step(tick):
            held.append(capture.allocate(spec(tick) if callable(spec) else spec, size(tick)))
            if len(held) > length:
                capture.free(held.pop(0))

        return step

    return actor


def every(period, spec, size, allocator=MALLOC):
    return leak(spec, size, 1, allocator, ticks=range(period - 1, TICKS, period))


def run(*actors, writer=Capture, **options):
    capture = writer(**options)
    steps = [actor(capture) for actor in actors]
    for tick in range(TICKS):
        for step in steps:
            step(tick)
        capture.tick()
    return capture


def below(spec, function, file):
    return frames(spec) + [(function, file, 1)]


MADE = leak("main>handle:10>parse:20")
KEPT = table("main>handle:11")


class FindingsCase(Case):
    def findings(self, *actors, words=(), **options):
        if actors:
            self.write(run(*actors, **options))
        return self.json("leaks", "--json", "--no-store", *words)["findings"]

    def lines(self, *actors, **options):
        """[(the lines that allocate, those that keep)]"""
        return [
            tuple([place["line"] for place in finding[key]] for key in ("allocated_at", "kept_at"))
            for finding in self.findings(*actors, **options)
        ]

    def text(self, *words):
        return " ".join(self.run_tool("leaks", "--no-store", *words).stdout.split())


class Causes(FindingsCase):
    def test_nothing_that_grows_is_no_finding(self):
        self.assertEqual(self.findings(cache("main>fill:5", 10), KEPT), [])

    def test_lines_that_grow_together_are_one_finding_with_their_sums(self):
        self.write(run(MADE, leak("main>handle:12>other:30>deep:31", 1000), KEPT))
        report = self.json("leaks", "--json")
        [finding] = report["findings"]
        self.assertEqual([place["line"] for place in finding["allocated_at"]], [20, 31])
        self.assertEqual((finding["bytes"], finding["count"]), (1_800_000, 1200))
        self.assertEqual(finding["growth_bytes"], report["growth_bytes"])
        self.assertAlmostEqual(finding["bytes_per_second"], 1.5e6, delta=1e5)
        self.assertEqual(finding["curve"], sorted(finding["curve"]))
        self.assertEqual((finding["holder"], finding["lost"]), (None, None))

    def test_a_leak_that_begins_later_is_another(self):
        for start, count in (40, 1), (70, 2):
            late = leak("main>handle:10>parse:21", each=10, ticks=range(start, TICKS))
            self.assertEqual(len(self.findings(MADE, late)), count, start)

    def test_a_minor_line_need_only_match_in_the_second_half(self):
        warm_up = leak("main>other:30", 100, each=40, ticks=range(30, 50))
        minor = leak("main>other:30", 1500, each=1)
        self.assertEqual(len(self.findings(leak("main>handle:10", 20_000), warm_up, minor)), 1)

    def test_blocks_from_unrelated_events_are_two_leaks_unless_they_are_near(self):
        def rare(spec, seed, size=2000):
            return leak(spec, size, each=50, chance=0.1, seed=seed)

        first = rare("main:1>accept:10", 1)
        self.assertEqual(len(self.findings(first, rare("main:2>reply:20", 1))), 1)
        self.assertEqual(len(self.findings(first, rare("main:2>reply:20", 2))), 2)
        self.assertEqual(len(self.findings(first, rare("main:1>accept:11>reply:20", 2))), 1)
        self.assertEqual(len(self.findings(first, rare("main:2>reply:20", 2, 40_000))), 1)

    def test_unrelated_events_that_one_container_keeps_are_one_leak(self):
        handlers = [leak(f"main:{n}>on_{n}:{n}0", each=50, chance=0.1, seed=n) for n in (1, 2)]
        [(made, kept)] = self.lines(*handlers, table("main:3"))
        self.assertEqual((sorted(made), kept), ([10, 20], [3]))

    def test_each_container_with_objects_of_its_own_is_a_leak(self):
        other = leak("main:2>log:30", 1000), table("main:2>log:31")
        self.assertEqual(self.lines(MADE, KEPT, *other), [([20], [11]), ([30], [31])])

    def test_two_leaks_through_one_line_are_told_apart_by_caller(self):
        first = leak("main:1>store:10>make:50"), table("main:1>store:11")
        second = leak("main:2>log:30>make:50", 1000), table("main:2>log:31")
        self.assertEqual(self.lines(*first, *second), [([50], [11]), ([50], [31])])
        self.assertEqual([finding["bytes"] for finding in self.findings()], [1_200_000, 600_000])

    def test_a_second_container_of_the_same_objects_is_a_second_keeper(self):
        self.assertEqual(self.lines(MADE, KEPT, table("main:2>index:31")), [([20], [11, 31])])

    def test_storage_too_large_for_pointers_is_a_leak_of_its_own(self):
        for per_item, expected in (100, [([20], [31])]), (400, [([20], []), ([31], [31])]):
            buffer = table("main:2>write:31", per_item * 20, factor=1.125)
            self.assertEqual(self.lines(leak("main>parse:20", each=20), buffer), expected)


class Keepers(FindingsCase):
    def kept(self, *actors):
        [(_, kept)] = self.lines(MADE, *actors)
        return kept

    def test_the_example_service_is_kept_by_its_list_and_not_by_its_cache(self):
        self.write((ROOT / "examples/service.bin").read_bytes())
        self.assertEqual(self.lines(), [([40], [42])])

    def test_a_list_a_dict_and_a_set_are_known_by_their_resizes(self):
        for factor in 1.125, 2, 4:
            self.assertEqual(self.kept(table("main>handle:11", factor=factor)), [11], factor)
        self.assertEqual(self.findings()[0]["kept_at"][0]["evidence"], "resizes")

    def test_a_list_of_a_few_objects_is_known_by_its_realloc(self):
        self.assertEqual(self.kept(table("main>handle:11", 2, 1.3, allocator=REALLOC)), [11])
        self.assertEqual(self.kept(table("main>handle:11", 2, 1.3)), [])

    def test_no_line_is_named_without_a_container(self):
        self.assertEqual(self.kept(), [])
        self.assertIn("no line is named as keeping it", self.text())

    def test_a_table_whose_next_resize_is_overdue_keeps_nothing(self):
        self.assertEqual(self.kept(table("main>handle:11", until=35)), [])
        self.assertEqual(self.kept(table("main>handle:11", factor=1.125, until=85)), [])

    def test_a_table_that_is_rebuilt_at_one_size_has_not_grown(self):
        self.assertEqual(self.kept(table("main>handle:11", until=35, rebuilt_at=[80])), [])

    def test_the_table_of_a_cache_that_evicts_keeps_nothing(self):
        grows_once_more = table("main>handle:11", 30, until=75)
        entries = [cache("main>handle:11", 30, lambda tick: 200) for _ in range(20)]
        self.assertEqual(self.kept(grows_once_more), [11])
        self.assertEqual(self.kept(grows_once_more, *entries), [])

    def test_many_lists_that_one_line_appends_to_keep_as_one_does(self):
        lists = [table("main>handle:11", 20 + n / 4, 1.125, allocator=REALLOC) for n in range(12)]
        self.assertEqual(self.kept(*lists), [11])

    def test_a_list_that_is_emptied_keeps_nothing(self):
        self.assertEqual(self.kept(table("main>handle:11", 100, emptied_at=[35, 105])), [])

    def test_a_cache_of_random_sizes_is_no_container(self):
        for seed in range(6):
            luck = random.Random(seed)
            noise = cache("main>handle:11", 10, lambda tick: luck.randrange(300, 30_000))
            self.assertEqual(self.kept(noise), [], seed)

    def test_a_container_that_is_freed_at_exit_still_kept_it(self):
        self.assertEqual(self.kept(table("main>handle:11", emptied_at=[TICKS - 1])), [11])

    def test_a_copy_of_the_container_counts_only_if_there_is_no_other(self):
        copy = cache("main>handle:10>parse:21", 1, lambda tick: 300 + 40 * tick)
        self.assertEqual(self.kept(copy), [21])
        self.assertEqual(self.kept(copy, KEPT), [11])

    def test_a_copy_that_has_stopped_growing_keeps_nothing(self):
        copy = cache("main>handle:11", 1, lambda tick: 300 + 40 * min(tick, 80))
        self.assertEqual(self.kept(copy), [])

    def test_a_block_that_realloc_extends_by_a_little_is_no_copy(self):
        extended = table("main>handle:12", factor=1.02, allocator=REALLOC)
        library = table(below("main>handle:13", "put", STDLIB + "queue.py"))
        self.assertEqual(self.kept(extended, library), [12])

    def test_a_librarys_container_counts_only_if_the_program_has_none(self):
        library = table(below("main>handle:10>parse:21", "put", STDLIB + "queue.py"))
        self.assertEqual(self.kept(library), [21])
        self.assertEqual(self.kept(library, KEPT), [11])

    def test_a_constructors_registry_comes_after_a_line_that_only_stores(self):
        registry = table(below("main>handle:10>parse:20", "__init__", STDLIB + "logging.py"))
        stores = table(below("main>handle:10>parse:22", "add", STDLIB + "logging.py"))
        self.assertEqual(self.kept(registry, stores), [22, 20])

    def test_weak_containers_keep_nothing_but_finalizers_do(self):
        for function, file, kept in (
            ("add", "_weakrefset.py", []),
            ("__setitem__", "weakref.py", []),
            ("__init__", "weakref.py", [11]),
        ):
            weak = table(below("main>handle:11", function, STDLIB + file))
            self.assertEqual(self.kept(weak), kept)

    def test_a_deque_is_known_by_its_chunks_unless_it_is_bounded(self):
        self.assertEqual(self.kept(every(12, "main>handle:11", 528)), [11])
        self.assertEqual(self.findings()[0]["kept_at"][0]["evidence"], "chunks")
        self.assertEqual(self.kept(every(12, "main>handle:11", 520)), [])
        self.assertEqual(self.kept(cache("main>handle:11", 8, lambda tick: 528)), [])

    def test_chunks_are_seen_among_the_items_of_the_same_line(self):
        items = leak("main>handle:11", 56)
        self.assertEqual(self.kept(items, every(12, "main>handle:11", 528)), [11])

    def test_a_chunk_for_each_object_is_a_deque_inside_it(self):
        self.assertEqual(self.kept(every(1, "main>handle:11", 528)), [])


class Callers(FindingsCase):
    def test_the_caller_is_the_one_that_grows_and_not_the_one_that_left_most(self):
        loaded = leak("main:1>load:5>make:50", 1_000_000, ticks=[0])
        [finding] = self.findings(loaded, leak("main:2>handle:10>make:50"))
        self.assertEqual(finding["called_from"]["function"], "handle")
        self.assertEqual(finding["bytes"], 1_200_000)
        self.assertIn("called from handle (app.py:10), from main (app.py:2)", self.text())

    def test_a_leak_is_found_beside_a_far_larger_cache_on_its_line(self):
        luck = random.Random(1)
        large = cache("main:1>fill:5>make:50", 20, lambda tick: luck.randrange(1 << 20, 9 << 20))
        [finding] = self.findings(large, every(10, "main:2>handle:10>make:50", 30_000))
        self.assertEqual(finding["called_from"]["function"], "handle")
        self.run_tool("leaks", "--fail-on-growth", "100k", status=1)

    def test_a_caller_that_only_displaces_another_in_a_cache_is_no_leak(self):
        def drifting(capture):
            held = [capture.allocate("main:1>load:5>make:50", 20_000) for _ in range(TICKS + 5)]
            return cache("main:2>handle:10>make:50", len(held), shared=held)(capture)

        self.assertEqual(self.findings(drifting), [])

    def test_a_leak_spread_over_many_small_callers_is_one_finding(self):
        callers = [leak(f"main:{n}>make:50", 300, each=1) for n in range(1, 40)]
        self.assertEqual([finding["count"] for finding in self.findings(*callers)], [39 * TICKS])


class Interpreter(FindingsCase):
    def test_a_line_that_may_refill_a_free_list_ranks_below_one_that_cannot(self):
        made = leak("main>handle:10", 301, each=10, allocator=PYMALLOC)
        for size, allocator, first in (
            (208, PYMALLOC, 10), (216, PYMALLOC, 30), (207, PYMALLOC, 30), (208, MALLOC, 30),
        ):
            [(lines, _)] = self.lines(made, leak("main:2>scratch:30", size, 31, allocator))
            self.assertEqual(lines[0], first, (size, allocator))

    def test_a_refilling_line_is_no_leak_of_its_own_whatever_its_curve(self):
        refill = leak("main:2>scratch:30", 64, 30, PYMALLOC, ticks=range(75, TICKS))
        self.assertEqual(self.lines(leak("main>parse:20", 20_000), refill), [([20, 30], [])])

    def test_the_doubt_is_stated_when_only_such_lines_grow(self):
        [finding] = self.findings(leak("main>scratch:30", 64, 50, PYMALLOC))
        self.assertTrue(finding["allocated_at"][0]["may_refill_free_list"])
        self.assertIn("may only have refilled", self.text())

    def test_arenas_alone_name_no_line_and_say_how_to_get_one(self):
        arenas = every(10, "main>innocent:30", 1 << 20, MMAP)
        self.assertEqual(self.lines(arenas, traced=False), [([], [])])
        self.assertRegex(self.text(), "made at unknown.*--trace-python-allocators")
        self.assertNotIn("innocent", self.text())
        self.assertEqual(self.lines(arenas, table("main:11", 2000), traced=False), [([], [11])])

    def test_arenas_join_the_lines_that_grow_with_them(self):
        [finding] = self.findings(MADE, every(10, "main>innocent:30", 1 << 20, MMAP), traced=False)
        self.assertEqual((finding["arena_bytes"], finding["only_arenas"]), (12 << 20, False))
        self.assertIn("partly made at parse", self.text())

    def test_code_that_a_package_generates_is_not_the_users(self):
        wrapper = below("main>handle:10", "__init__", "<attrs generated init app.Point>")
        self.assertEqual(self.lines(leak(wrapper)), [([10], [])])


class Heaptrack(UntimedHeaptrack):
    now_ms = 0

    def allocate(self, spec, size, allocator=None):
        stack = [(name, file.replace("app.py", "/srv/a.cpp"), n) for name, file, n in frames(spec)]
        return super().allocate(stack, size)

    def tick(self):
        self.now_ms += 10
        self.lines.append(f"c {self.now_ms:x}")

    def bytes(self):
        return "\n".join([*self.lines, ""]).encode()


class Native(FindingsCase):
    def native(self, *actors):
        return self.lines(*actors, writer=Heaptrack)

    def test_a_vector_keeps_only_objects_that_are_made_near_it(self):
        self.assertEqual(self.native(MADE, KEPT), [([20], [11])])
        self.assertEqual(self.native(MADE, table("main:2>report:30>add:31")), [([20], [])])

    def test_a_vector_of_records_goes_with_the_objects_of_its_own_function(self):
        for spec, count in ("main>handle:10>parse:21", 1), ("main>handle:11", 2):
            self.assertEqual(len(self.native(MADE, table(spec, 5000, factor=1.25))), count)

    def test_a_tree_keeps_what_it_has_one_node_for(self):
        insert = below("main>handle:11", "_M_insert", "/usr/include/c++/12/bits/stl_tree.h")
        self.assertEqual(self.native(MADE, leak(insert, 400)), [([20, 11], [11])])
        self.assertEqual(self.findings()[0]["kept_at"][0]["evidence"], "nodes")
        self.assertEqual(self.native(MADE, leak(insert, 100, each=20)), [([20, 11], [])])


class Processes(FindingsCase):
    def family(self, *workers):
        self.write(run(cache("main>wait:2", 2)))
        for pid, actors in zip(itertools.count(101), workers):
            self.write(run(*actors, pid=pid), f"out.bin.{pid}")
        return self.findings(words=["--workers"])

    def test_a_finding_names_the_workers_that_leak_and_counts_only_them(self):
        healthy = [cache("main>handle:10>parse:20", 10)]
        [finding] = self.family([MADE, KEPT], healthy, [MADE, KEPT])
        self.assertEqual((finding["processes"], finding["bytes"]), ([101, 103], 2_400_000))
        self.assertRegex(self.text("--workers"), r"in processes 101 \(\+.*\), 103 \(\+.*\): 2 of 4")

    def test_workers_with_different_causes_have_a_finding_each(self):
        found = self.family([MADE, KEPT], [leak("main>other:30", 1000)], [MADE, table("main:3")])
        self.assertEqual([finding["processes"] for finding in found], [[101], [103], [102]])


class Surfaces(FindingsCase):
    def test_text_leads_with_the_finding_and_tells_measured_from_inferred(self):
        self.write(run(MADE, KEPT))
        text = self.text()
        self.assertRegex(text, "1 leak.*probably kept at handle app.py:11 made at parse app.py:20")
        self.assertRegex(text, r"measured up \d+.* inferred app.py:11 enlarges a block")
        self.assertNotIn("creeping", text)

    def test_the_view_has_a_row_for_each_finding(self):
        late = leak("main>other:30", ticks=range(70, TICKS))
        first, second = self.findings(MADE, KEPT, late)
        query = "SELECT rank, growth_bytes, bytes, line, holder, kept_line FROM findings"
        self.assertEqual(
            self.run_tool("sql", "--csv", query).stdout.split()[1:],
            [f"1,{first['growth_bytes']},1200000,20,,11",
             f"2,{second['growth_bytes']},500000,30,,"],
        )

    def test_a_range_is_judged_by_itself(self):
        stops = leak("main>handle:10>parse:20", ticks=range(60)), table("main>handle:11", until=60)
        self.assertEqual(self.lines(*stops, every(1, "main>count:5", 8)), [])
        self.assertEqual(self.lines(words=["--to", "0.6s"]), [([20], [11])])
