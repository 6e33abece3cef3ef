"""A gate passes only on evidence: each reason to refuse, and the healthy run that is like it."""

import gzip
import json
import os

from tests.support.case import ROOT, Case
from tests.support.recording import RecordingCase, build
from tests.support.writer import MMAP, START_MS, Capture

MB = 1_000_000
FLAGS = ("--fail-on-growth", "--fail-on-leaked", "--fail-on-peak")
STDLIB = "/usr/lib/python3.11"


def busy(rss=lambda tick: 50 * MB, each=lambda capture: None, before=None, **options):
    """Works for a second, and keeps nothing but what `before` and `each` allocate."""
    capture = Capture(**options)
    if before:
        before(capture)
    for tick in range(100):
        each(capture)
        work = capture.allocate("main>serve", 1000)
        capture.tick(rss=rss(tick))
        capture.free(work)
    return capture


def calling(file, function, **options):
    frames = [("main", "app.py", 1), (function, f"{STDLIB}/{file}", 1)]
    return busy(before=lambda capture: capture.allocate(frames, 600), **options)


class GateCase(Case):
    def passes(self, *words, limit="10MB"):
        gates = [word for flag in FLAGS for word in (flag, limit)]
        self.assertTrue(self.json("leaks", "--json", *words, *gates)["judged"])

    def doubts(self, kind, *words, flags=FLAGS):
        """Checks that each gate refuses for that reason, and gives the sentence."""
        gates = [word for flag in flags for word in (flag, "10MB")]
        done = self.run_tool("leaks", "--json", *words, *gates, status=3)
        found = json.loads(done.stdout)["gates"]
        self.assertEqual(
            [(gate["outcome"], gate["doubt_kind"]) for gate in found],
            [("unjudged", kind)] * len(flags),
        )
        self.assertRegex(found[0]["doubt"], r"\w; \w")
        self.assertIn("cannot judge, as " + found[0]["doubt"], done.stderr)
        self.run_tool("leaks", *words, *gates, "--allow-incomplete")
        return found[0]["doubt"]


class UnreadWorkers(GateCase):
    def setUp(self):
        super().setUp()
        for pid, name in (1, "out.bin"), (2, "out.bin.2"), (3, "out.bin.3"):
            self.write(busy(pid=pid), name)

    def test_every_worker_must_be_named(self):
        self.assertIn("add --workers", self.doubts("unread-workers", "out.bin"))
        self.assertIn("1 capture ", self.doubts("unread-workers", "out.bin", "./out.bin.2"))
        self.passes("out.bin", "out.bin.2", self.folder / "out.bin.3")

    def test_a_process_can_be_judged_alone_on_request(self):
        self.passes("out.bin", "--process", 1)
        self.passes("out.bin.2")

    def test_a_gate_that_fails_on_what_was_read_still_fails(self):
        self.run_tool("leaks", "out.bin", "--fail-on-peak", 999, status=1)

    def test_compressed_files_and_stores_are_of_the_same_family(self):
        self.run_tool("ingest", "out.bin", "-o", "main.tkdb")
        self.run_tool("ingest", "out.bin.2", "-o", "worker.tkdb")
        self.doubts("unread-workers", "main.tkdb", "worker.tkdb")
        self.passes("main.tkdb", "worker.tkdb", "out.bin.3")
        for path in list(self.folder.glob("out.bin*")):
            self.write(gzip.compress(path.read_bytes()), f"{path.name}.gz")
            path.unlink()
        self.doubts("unread-workers", "out.bin.gz")
        self.passes("out.bin.gz", "out.bin.2.gz", "out.bin.3.gz")

    def test_an_earlier_runs_workers_and_other_files_do_not_count(self):
        os.utime(self.folder / "out.bin.2", (START_MS / 1000 - 3,) * 2)
        self.write("a note\n", "out.bin.3")
        self.passes("out.bin")
        os.utime(self.folder / "out.bin.2", (START_MS / 1000 - 1,) * 2)
        self.doubts("unread-workers", "out.bin")

    def test_either_side_of_a_comparison_counts(self):
        self.write(busy(pid=9), "new.bin")
        for sides in ("out.bin", "new.bin"), ("new.bin", "out.bin"):
            self.run_tool("diff", *sides, "--fail-on-increase", "1MB", status=3)
        doubt = self.doubts("unread-workers", "new.bin", "--baseline", "out.bin")
        self.assertRegex(doubt, "^in the baseline, out.bin has 2 captures")

    def test_a_baselines_workers_are_not_taken_for_the_new_run(self):
        self.write(busy(pid=9), "new.bin")
        for new in ["new.bin"], []:
            refusal = self.refused("leaks", *new, "--baseline", "out.bin", "out.bin.2", "out.bin.3")
            self.assertIn("out.bin.2: is a worker of the baseline's run", refusal)
        self.passes("out.bin.2", "--baseline", "out.bin.3")
        self.run_tool("diff", "out.bin", "out.bin.2")

    def test_a_leak_is_not_gone_while_workers_are_unread(self):
        self.write(busy(pid=9, each=lambda capture: capture.allocate("main>keep", MB)), "old.bin")
        self.assertEqual(self.json("leaks", "--json", "--baseline", "old.bin")["gone"], [])
        self.assertNotIn("Nothing is still growing", self.run_tool("leaks").stdout)


class UntracedWorkers(GateCase):
    def test_spawned_workers_need_captures_of_their_own(self):
        self.write(busy(pid=7), "worker.bin")
        for file in "popen_spawn_posix.py", "popen_forkserver.py":
            self.write(calling(f"multiprocessing/{file}", "_launch"))
            self.assertIn(file, self.doubts("spawned-workers"))
            self.passes("out.bin", "worker.bin")
        self.write(busy(pid=2), "out.bin.2")
        self.doubts("spawned-workers", "out.bin", "out.bin.2")

    def test_forked_workers_must_be_followed(self):
        self.write(calling("multiprocessing/context.py", "ForkProcess._Popen"))
        self.assertIn("--follow-fork", self.doubts("forked-workers"))
        self.write(busy(pid=2), "out.bin.2")
        self.passes("out.bin", "out.bin.2")

    def test_running_a_program_or_importing_multiprocessing_is_no_reason(self):
        for file, function in (
            ("subprocess.py", "_execute_child"),
            ("multiprocessing/popen_spawn_posix.py", "<module>"),
        ):
            self.write(calling(file, function))
            self.passes()


class Launchers(GateCase, RecordingCase):
    def accepts(self, *words):
        self.run_tool("leaks", *words, "--fail-on-leaked", "10MB")

    def test_a_shell_is_no_evidence_about_the_program_that_it_runs(self):
        program = build("record_children.c"), "keep", 1
        for launcher in ("sh", "-c", '"$@"; true', "sh"), ("timeout", 60):
            self.record("--", *launcher, *program)
            self.assertIn("--follow-fork", self.doubts("launcher"))
        self.accepts("--process", self.json("leaks", "--json")["processes"][0]["pid"])
        self.record("--follow-fork", "--", "timeout", 60, *program)
        self.accepts("out.bin", *self.children())

    def test_any_program_is_a_launcher_if_only_its_command_did_work(self):
        ours, other = build("record_children.c"), build("record_children.c", "-O1")
        self.record(ours, "launches", 250_000, other, "keep", 270_000)
        self.doubts("launcher")
        for own, commands in (270_000, 270_000), (250_000, 250_000):
            self.record(ours, "launches", own, other, "keep", commands)
            self.accepts()

    def test_a_wrapper_that_becomes_the_program_is_none(self):
        self.record("sh", "-c", '"$0" keep 9000000; exec "$0" keep 1', build("record_children.c"))
        self.accepts()

    def test_a_followed_child_is_missed_when_its_capture_is_elsewhere(self):
        self.record("--follow-fork", build("record_children.c"), "spawned_worker", 1)
        (self.folder / self.children()[0]).rename(self.folder / "child.bin")
        self.assertIn("1 capture more", self.doubts("missing-workers", "out.bin"))
        self.accepts("out.bin", "child.bin")

    def test_a_brief_parent_is_no_reason_beside_its_own_daemon(self):
        for pid, name in (1, "out.bin"), (5, "other.bin"):
            parent = Capture(pid=pid)
            parent.allocate("main", 100)
            parent.tick()
            self.write(parent, name)
        self.write(busy(pid=2), "out.bin.2")
        self.passes("out.bin", "out.bin.2")
        self.doubts("too-short", "out.bin", "out.bin.2", "other.bin", flags=FLAGS[:1])
        self.doubts("too-short", "out.bin", "out.bin.2", "--process", 1, flags=FLAGS[:1])


class NothingToJudge(GateCase):
    def test_a_capture_without_allocations_passes_only_beside_a_busy_worker(self):
        idle = Capture(pid=1)
        for _ in range(100):
            idle.tick()
        self.write(idle)
        self.doubts("empty")
        self.run_tool("diff", "out.bin", "out.bin", "--fail-on-increase", 0, status=3)
        self.write(busy(pid=2), "out.bin.2")
        self.passes("out.bin", "out.bin.2")

    def test_only_memray_is_told_not_to_aggregate(self):
        files = {"memray/v10-aggregate.bin": "--aggregate", "pprof/go-heap.pb.gz": "diff"}
        for name, advice in files.items():
            self.write((ROOT / "tests/fixtures" / name).read_bytes())
            self.assertIn(advice, self.doubts("no-timeline", flags=FLAGS[:1]))

    def test_a_verdict_needs_400_ms_and_30_snapshots(self):
        runs = (40, 10, None), (39, 10, "too-short"), (29, 20, None), (28, 20, "few-snapshots")
        for ticks, ms, kind in runs:
            capture = Capture()
            for _ in range(ticks):
                capture.allocate("main", 100)
                capture.tick(ms)
            self.write(capture)
            if kind:
                self.doubts(kind, flags=FLAGS[:1])
            else:
                self.passes()

    def test_each_focus_must_match_and_the_filters_must_leave_something(self):
        self.write(busy())
        self.passes("--focus", "serve")
        self.assertIn("'gone'", self.doubts("unmatched-focus", "--focus", "gone"))
        self.doubts("unmatched-focus", "--focus", "serve", "--focus", "gone")
        self.doubts("nothing-selected", "--ignore", "main")
        self.doubts("nothing-selected", "--allocator", "mmap")

    def test_code_may_be_new_since_the_baseline_but_not_missing_after_it(self):
        self.write(busy(), "old.bin")
        self.write(calling("fresh.py", "fresh"), "new.bin")
        gate = "--focus", "fresh", "--fail-on-increase", "1MB"
        self.run_tool("diff", "old.bin", "new.bin", *gate)
        self.run_tool("diff", "new.bin", "old.bin", *gate, status=3)


class UnseenMemory(GateCase):
    @staticmethod
    def rising(total):
        return lambda tick: 50 * MB + total * tick // 100

    def test_a_growing_rss_over_a_flat_heap_is_not_judged(self):
        self.write(busy(self.rising(60 * MB)))
        self.assertIn("grew by 59.4 MB more than the traced heap", self.doubts("unseen-memory"))
        self.assertIn("Growth cannot be judged, as the RSS", self.run_tool("leaks").stdout)

    def test_a_limit_with_room_for_the_unseen_growth_passes(self):
        self.write(busy(self.rising(60 * MB)))
        self.run_tool("leaks", "--fail-on-growth", "60MB")
        self.run_tool("leaks", "--fail-on-growth", "59MB", status=3)

    def test_an_overhead_that_is_steady_levels_or_steps_is_no_reason(self):
        for rss in (
            lambda tick: 500 * MB,
            lambda tick: 50 * MB + min(tick, 30) * 3 * MB,
            lambda tick: 50 * MB + (tick > 70) * 90 * MB,
        ):
            self.write(busy(rss))
            self.passes()

    def test_a_creep_of_under_2_mib_in_the_second_half_is_no_reason(self):
        for total, status in (4 * MB, 0), (5 * MB, 3):
            self.write(busy(self.rising(total)))
            self.run_tool("leaks", "--fail-on-growth", 0, status=status)

    def test_the_recorders_own_buffer_is_no_reason(self):
        def churn(capture):
            for _ in range(1000):
                capture.free(capture.allocate("main", 8))

        for total, status in (5_700_000, 0), (5_900_000, 3):  # 8 bytes for each event
            self.write(busy(self.rising(total), churn))
            self.run_tool("leaks", "--fail-on-growth", 0, status=status)

    def test_touching_a_block_explains_it_but_filling_a_mapped_arena_does_not(self):
        self.write(busy(self.rising(60 * MB), before=lambda run: run.allocate("main", 64 * MB)))
        self.run_tool("leaks", "--fail-on-growth", "1MB")
        self.write(
            busy(self.rising(60 * MB), before=lambda run: run.allocate("main", 64 * MB, MMAP))
        )
        self.doubts("unseen-memory", flags=FLAGS[:1])

    def test_the_overhead_of_blocks_that_were_traced_is_no_reason(self):
        self.write(busy(self.rising(90 * MB), lambda run: run.allocate("main>known", 600_000)))
        self.run_tool("leaks", "--ignore", "known", "--fail-on-growth", "1MB")

    def test_traced_blocks_explain_up_to_twice_their_size(self):
        for total, status in (118 * MB, 0), (124 * MB, 3):
            self.write(busy(self.rising(total), lambda run: run.allocate("main>known", 600_000)))
            self.run_tool("leaks", "--ignore", "known", "--fail-on-growth", "1MB", status=status)

    def test_idle_time_after_a_rise_drops_out_unless_it_is_most_of_the_run(self):
        for rises, status in (52, 3), (45, 0):
            self.write(busy(lambda tick: 50 * MB + min(tick, rises) * MB))
            self.run_tool("leaks", "--fail-on-growth", "1MB", status=status)


def holding(capture, *blocks, ticks=0):
    """Allocates each (stack, size), lets time pass, and frees them."""
    addresses = [capture.allocate(*block) for block in blocks]
    for _ in range(ticks):
        capture.tick()
    for address in addresses:
        capture.free(address)


class OwnPeak(GateCase):
    def phases(self, *blocks, ticks=0, **options):
        """The blocks come and go, after `load` has made the peak between the same snapshots."""
        capture = busy(before=lambda run: run.allocate("main>render>keep", MB), **options)
        holding(capture, ("main>load", 80 * MB))
        holding(capture, *blocks, ticks=ticks)
        capture.tick()
        return capture

    def test_focused_code_has_its_own_peak_in_every_report(self):
        for ticks, thinning in (5, ()), (0, ()), (1, ("--max-memory-records", 3)):
            self.write(self.phases(("main>render", 40 * MB), ticks=ticks))
            focus = "--focus", "render", *thinning
            self.assertEqual(self.stacks(*focus), {"main>render": 40 * MB, "main>render>keep": MB})
            self.assertEqual(self.stacks("--ignore", "load", *thinning), self.stacks(*focus))
            self.assertIn("41.0 MB at the selection's own", self.run_tool("tree", *focus).stdout)
            self.assertIn("the filters, the peak was 81.0", self.run_tool("stats", *focus).stdout)
            self.assertIn("Peak 41.0 MB at 1.", self.run_tool("leaks", *focus).stdout)
            self.run_tool("leaks", *focus, "--fail-on-peak", 41 * MB)
            self.run_tool("leaks", *focus, "--fail-on-peak", 41 * MB - 1, status=1)

    def test_workers_own_peaks_add_up_where_they_overlap(self):
        for pid, name in (1, "out.bin"), (2, "out.bin.2"):
            self.write(self.phases(("main>render", 40 * MB), ticks=5, pid=pid), name)
        report = self.json("leaks", "--json", "out.bin", "out.bin.2", "--focus", "render")
        self.assertEqual(report["peak_bytes"], 82 * MB)

    def test_a_limit_between_what_is_known_and_what_is_possible_is_not_judged(self):
        self.write(self.phases(("main>render>a", 6 * MB), ("main>render>b", 6 * MB)))
        doubt = self.doubts("inexact-peak", "--focus", "render", flags=FLAGS[2:])
        self.assertIn("up to 6.0 MB higher", doubt)
        self.run_tool("leaks", "--focus", "render", "--fail-on-peak", "13MB")
        self.run_tool("leaks", "--focus", "render", "--fail-on-peak", "6MB", status=1)
        self.run_tool("diff", "out.bin", "out.bin", "--focus", "render", "--fail-on-increase", 0)


class Phases(GateCase):
    def verdict(self, after, working, kept=0, last_use=0):
        """Of a line that grows for 100 snapshots and is then freed, `after` more before the end."""
        held = []
        capture = busy(each=lambda run: held.append(run.allocate("main>index", 200_000)))
        for address in held[kept:]:
            capture.free(address)
        for _ in range(after):
            capture.tick()
            if working:
                holding(capture, ("main>answer", 5000))
        if last_use:
            holding(capture, ("main>index", last_use), ticks=1)
            capture.tick()
        self.write(capture)
        site = next(s for s in self.json("leaks", "--json")["sites"] if s["function"] == "index")
        return site["verdict"], site["reason"]

    def test_memory_that_is_freed_in_mid_run_is_not_growing(self):
        for after, working in (70, True), (15, True), (30, False):
            self.assertEqual(
                self.verdict(after, working),
                ("levelled", "built up, and freed at 1.0 s while the run went on"),
            )
            self.passes(limit="30MB")

    def test_a_phase_gives_back_nine_tenths_of_its_gain(self):
        self.assertEqual(self.verdict(70, True, kept=19)[0], "levelled")
        self.assertEqual(self.verdict(70, True, kept=20)[0], "growing")

    def test_a_later_fall_of_under_a_twentieth_does_not_prolong_a_phase(self):
        self.assertIn("freed at 1.0 s", self.verdict(70, True, last_use=MB)[1])
        self.assertEqual(self.verdict(70, True, last_use=MB + 1)[0], "growing")

    def test_a_shutdown_allocates_through_at_most_a_tenth_of_the_snapshots(self):
        self.assertEqual(self.verdict(11, True)[0], "growing")
        self.assertEqual(self.verdict(12, True)[0], "levelled")

    def test_memory_that_the_shutdown_frees_or_that_partly_stays_is_growing(self):
        for after, working, kept in (0, False, 0), (8, True, 0), (20, False, 0), (70, True, 30):
            self.assertEqual(self.verdict(after, working, kept)[0], "growing")


class Mappings(RecordingCase):
    def test_paging_in_a_mapped_file_is_not_unseen_memory(self):
        self.record(build("record_heap.c"), "page_in", "file")
        gates = self.json("leaks", "--json", "--fail-on-leaked", "70MB")["gates"]
        self.assertIsNone(gates[0]["doubt"])

    def test_a_reservation_counts_only_where_it_was_given_access(self):
        self.record(build("record_heap.c"), "reservation")
        self.assertEqual(self.total("reservation"), 5 << 16)
        self.assertEqual(
            self.below("reservation", "--leaks"),
            {"reservation>give_access": (3 << 16, 2), "reservation": (1 << 16, 1)},
        )
