"""`leaks`: verdicts, gates, suppressions, baselines and several processes."""

import json

from tests.support import shapes
from tests.support.case import ROOT, Case
from tests.support.writer import MMAP, Capture

LIBRARY = ("dumps", "/usr/lib/python3.11/json/__init__.py", 231)


def service(leak=10_000, ticks=100, folder="/srv/a", line=40, **options):
    capture = Capture(**options)
    main = ("main", f"{folder}/app.py", 5)
    capture.allocate([main, ("load", f"{folder}/app.py", 9)], 5_000_000)
    for _ in range(ticks):
        if leak:
            capture.allocate([main, ("handle", f"{folder}/web/views.py", line), LIBRARY], leak)
        work = capture.allocate([main], 100)
        capture.tick()
        capture.free(work)
    return capture


class Verdicts(Case):
    def test_blocks_in_flight_do_not_stretch_one_brief_load_into_growth(self):
        capture = Capture()
        for tick in range(300):
            if 120 <= tick < 136:
                capture.allocate("main>load", 1_000_000)
            work = capture.allocate("main>work", 100) if tick % 10 == 0 and tick < 120 else None
            capture.tick()
            if work:
                capture.free(work)
        self.write(capture)
        self.assertEqual(self.json("leaks", "--json")["findings"], [])

    def sites(self, *words):
        return self.json("leaks", "--json", *words)["sites"]

    def test_the_example_services_leak_comes_first_and_the_rest_have_their_shapes(self):
        self.write((ROOT / "examples/service.bin").read_bytes())
        verdicts = {(site["function"], site["line"]): site["verdict"] for site in self.sites()}
        self.assertEqual(next(iter(verdicts)), ("leak_per_request", 40))
        self.assertEqual(list(verdicts.values()).count("growing"), 1)
        self.assertEqual(
            [verdicts["fill_cache", 49], verdicts["spike", 57], verdicts["load_catalog", 36]],
            ["levelled", "spike", "start-up"],
        )
        self.assertEqual(verdicts["leak_per_request", 42], "creeping")

    def test_leaking_shapes_are_found_and_harmless_ones_are_not(self):
        called = shapes.score(range(8))
        self.assertGreaterEqual(min(called[shape.__name__] for shape in shapes.LEAKS), 6)
        self.assertLessEqual(sum(called[shape.__name__] for shape in shapes.HARMLESS), 1)

    def test_a_site_is_the_users_own_line_with_its_rate_and_stack(self):
        self.write(service())
        site = self.sites()[0]
        self.assertEqual(
            (site["function"], site["line"], site["bytes"], site["count"]),
            ("handle", 40, 1_000_000, 100),
        )
        self.assertAlmostEqual(site["bytes_per_second"], 1e6, delta=5e4)
        self.assertEqual(
            [frame["function"] for frame in site["stacks"][0]["frames"]],
            ["main", "handle", "dumps"],
        )
        self.assertEqual(self.sites("--mine", "json")[0]["function"], "dumps")

    def test_text_shows_the_source_line_and_fits_80_columns(self):
        self.write("\n" * 39 + "    kept.append(\x1b" + "x" * 200 + ")\n", "web/views.py")
        self.write(service(folder=self.folder))
        text = self.run_tool("leaks", "--stacks").stdout
        self.assertRegex(text, r"handle  web/views.py:40\n +kept.append\(\\x1bxxx")
        self.assertIn("allocates in json", text)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        self.assertNotIn("kept.append", self.run_tool("leaks", "--no-source").stdout)

    def test_short_and_aggregated_runs_are_ranked_by_bytes_and_say_why(self):
        self.write(service(ticks=5))
        self.assertEqual(
            [(site["function"], site["verdict"]) for site in self.sites()[:2]],
            [("load", "unjudged"), ("handle", "unjudged")],
        )
        self.assertIn("too short", self.run_tool("leaks").stdout)
        self.fixture("memray/v13-aggregate.bin")
        self.assertIn("no timeline", self.run_tool("leaks").stdout)

    def test_untraced_arenas_are_pooled_and_explained(self):
        capture = service(leak=0, traced=False)
        capture.allocate("main>innocent", 1 << 20, MMAP)
        self.write(capture)
        self.assertEqual(self.sites()[1]["function"], "(small objects)")
        self.assertIn("--trace-python-allocators", self.run_tool("leaks").stdout)

    def test_only_mappings_of_an_arenas_size_are_taken_for_one(self):
        for size, owner in (256 << 10, "(small objects)"), (512 << 10, "mapper"):
            capture = service(leak=0, traced=False)
            capture.allocate("main>mapper", size, MMAP)
            self.write(capture)
            self.assertEqual(self.sites()[1]["function"], owner)

    def test_five_lines_are_listed_however_small(self):
        capture = Capture()
        for line in range(1, 9):
            capture.allocate(f"main:{line}", 100)
        self.write(capture)
        self.assertIn("3 smaller sites left out (--all)", self.run_tool("leaks").stdout)

    def test_imports_are_one_site(self):
        capture = service(leak=0)
        importer = ("_find_and_load", "<frozen importlib._bootstrap>", 1)
        capture.allocate([("main", "app.py", 1), importer, LIBRARY], 9_000_000)
        self.write(capture)
        self.assertEqual(self.sites()[0]["function"], "(imports)")

    def test_surviving_objects_are_listed(self):
        self.fixture("memray/v13-objects.bin")
        self.assertRegex(self.run_tool("leaks").stdout, r"\d+ objects survived")
        self.assertEqual(
            sum(site["objects"] for site in self.sites()),
            sum(self.stacks("--metric", "objects").values()),
        )


class Gates(Case):
    def test_each_gate_fails_above_its_limit_and_passes_at_it(self):
        self.write(service())
        growth = self.json("leaks", "--json")["growth_bytes"]
        for flag, value in (("growth", growth), ("leaked", 6_000_000), ("peak", 6_000_100)):
            self.run_tool("leaks", f"--fail-on-{flag}", value)
            done = self.run_tool("leaks", "--json", f"--fail-on-{flag}", value - 1, status=1)
            self.assertEqual(json.loads(done.stdout)["gates"][0]["outcome"], "failed")
            self.assertIn("FAILED", done.stderr)

    def test_doubt_never_passes_unless_allowed(self):
        killed, whole = service(leak=0).bytes(killed=True), service(leak=0).bytes()
        for content in (killed, whole[:-4200], service(leak=0, ticks=5)):
            self.write(content)
            done = self.run_tool("leaks", "--fail-on-growth", "1MB", status=3)
            self.assertIn("cannot judge", done.stderr)
            self.run_tool("leaks", "--fail-on-growth", "1MB", "--allow-incomplete")
            self.run_tool("leaks", "--fail-on-peak", "1MB", "--allow-incomplete", status=1)


class Suppressions(Case):
    def test_suppressed_bytes_leave_the_report_and_are_shown(self):
        self.write(service())
        self.write("\ufeff# known\r\n\r\n  leak:^hand*e$\r\nleak:nothing\r\nrace:x\r\n", "rules")
        done = self.run_tool("leaks", "--json", "--suppressions", "rules", "--fail-on-growth", 0)
        report = json.loads(done.stdout)
        self.assertEqual(
            (report["leaked_bytes"], report["suppressed_bytes"]), (5_000_000, 1_000_000)
        )
        self.assertEqual([rule["count"] for rule in report["suppressions"]], [100, 0])
        self.assertIn("rules: line 5", done.stderr)

    def test_diff_leaves_suppressed_stacks_out_of_leaks_but_not_of_the_peak(self):
        self.write(service(leak=0), "old.bin")
        self.write(service())
        self.write("leak:handle\n", "rules")
        words = "diff", "old.bin", "out.bin", "--json", "--suppressions", "rules"
        report = self.json(*words, "--leaks")
        self.assertEqual((report["total"]["change"], report["suppressed"]["change"]), (0, 10**6))
        self.assertEqual(self.json(*words)["total"]["change"], 10**6)

    def test_a_file_without_rules_is_refused(self):
        self.write(service())
        for content, words in (("leak:a".encode("utf-16"), "UTF-16"), ("handle\n", "no line")):
            self.write(content, "rules")
            self.assertIn(words, self.refused("leaks", "--suppressions", "rules"))


class Baselines(Case):
    def setUp(self):
        super().setUp()
        self.write(service(), "before.bin")
        self.write(service(leak=0, folder="/home/b"), "fixed.bin")
        self.write(service(folder="/home/b", line=77), "moved.bin")

    def test_moved_lines_and_another_checkout_change_nothing(self):
        report = self.json("diff", "--json", "before.bin", "moved.bin", "--fail-on-increase", "0")
        self.assertEqual((report["functions"], report["stacks"]), ([], []))
        site = self.json("leaks", "--json", "moved.bin", "--baseline", "before.bin")["sites"][0]
        self.assertEqual(site["baseline"]["status"], "unchanged")

    def test_a_fix_is_gone_and_a_regression_is_new(self):
        report = self.json("leaks", "--json", "fixed.bin", "--baseline", "before.bin")
        self.assertEqual([site["function"] for site in report["gone"]], ["handle"])
        text = self.run_tool("leaks", "before.bin", "--baseline", "fixed.bin").stdout
        self.assertRegex(text, "NEW +handle")

    def test_a_baseline_recorded_in_another_way_or_cut_short_gets_a_warning(self):
        self.write(service(native=True), "native.bin")
        self.write(service(traced=False), "untraced.bin")
        self.write(service().bytes(killed=True), "killed.bin")
        self.assertEqual(self.json("diff", "--json", "before.bin", "fixed.bin")["warnings"], [])
        for baseline, words in (
            ("native.bin", "not recorded like native.bin: only one of them has native frames"),
            ("untraced.bin", "only one of them traced pymalloc"),
            ("killed.bin", "killed.bin: incomplete"),
        ):
            for command in ("diff", baseline), ("leaks", "--baseline", baseline):
                done = self.run_tool(*command, "fixed.bin", "--json")
                self.assertEqual(done.stderr.count(words), 1)
                self.assertIn(words, "".join(json.loads(done.stdout)["warnings"]))

    def test_diff_gives_before_after_and_change(self):
        report = self.json("diff", "--json", "--leaks", "before.bin", "fixed.bin")
        rows = {row["function"]: row["total"] for row in report["functions"]}
        self.assertEqual((rows["handle"]["status"], rows["main"]["status"]), ("gone", "shrank"))
        stack = report["stacks"][0]
        self.assertEqual(
            (stack["before"], stack["after"], stack["change"]), (10**6, 0, -(10**6))
        )
        self.assertRegex(
            self.run_tool("diff", "before.bin", "fixed.bin").stdout, "-1.0 MB.*gone +dumps"
        )

    def test_the_increase_gate_takes_a_size_or_a_percentage(self):
        for limit, status in (("1MB", 0), ("999kB", 1), ("20%", 0), ("19.9%", 1), ("lots", 2)):
            self.run_tool(
                "diff",
                "--leaks",
                "fixed.bin",
                "before.bin",
                "--fail-on-increase",
                limit,
                status=status,
            )

    def test_files_of_one_name_are_told_apart(self):
        for name, folder, sizes in (("a.bin", "/x", (1, 2)), ("b.bin", "/y/z", (2, 1))):
            capture = Capture()
            for package, size in zip(("api", "db"), sizes):
                capture.allocate([("f", f"{folder}/{package}/utils.py", 1)], size)
            self.write(capture, name)
        rows = self.json("diff", "--json", "a.bin", "b.bin")["functions"]
        self.assertEqual(
            {row["file"]: row["own"]["change"] for row in rows},
            {"/y/z/api/utils.py": 1, "/y/z/db/utils.py": -1},
        )


class Processes(Case):
    def setUp(self):
        super().setUp()
        parent = Capture(pid=1)
        parent.allocate("main", 1000)
        parent.tick(2000)
        self.write(parent)

    def test_children_of_a_complete_idle_parent_are_complete_and_judged(self):
        self.write(service(pid=2, start_ms=10).bytes(killed=True), "out.bin.2")
        self.write(service(pid=3, start_ms=20, leak=0).bytes(killed=True), "out.bin.3")
        files = ("out.bin", "out.bin.2", "out.bin.3")
        report = self.json("leaks", "--json", *files, "--fail-on-growth", "1MB")
        self.assertTrue(report["complete"] and report["judged"])
        self.assertEqual([share["pid"] for share in report["sites"][0]["processes"]], [2])
        self.assertEqual(
            [process["common_peak_bytes"] for process in report["processes"]],
            [1000, 6_000_100, 5_000_100],
        )
        self.assertEqual(sum(self.stacks(*files, "--process", 3).values()), 5_000_100)
        self.assertIn("add --workers", self.run_tool("leaks").stderr)

    def test_runs_that_do_not_overlap_share_no_peak(self):
        self.write(service(pid=2, start_ms=5000), "later.bin")
        self.assertEqual(
            self.json("info", "--json", "out.bin", "later.bin")["peak_bytes"], 6_000_100
        )
        self.assertEqual(self.stacks("out.bin", "later.bin", "--to", "1s"), {"main": 1000})


class OtherLanguages(Case):
    def test_a_go_heap_is_charged_to_the_program_and_not_to_its_library(self):
        self.fixture("pprof/go-heap.pb.gz")
        self.assertRegex(self.json("leaks", "--json")["sites"][0]["function"], r"^main\.")
