import random

from tests.support.case import Case
from tests.support.profiles import heaptrack


class Heaptrack(Case):
    def test_versions_2_and_3_read_alike(self):
        for version, rule in (2, "S leak:^a$"), (3, "S 8 leak:^a$"):
            with self.subTest(version):
                self.write(heaptrack(rule, "+ 0", "+ 1", version=version))
                self.assertEqual(self.stacks(), {"main>a": 16, "main>b": 32})
                self.assertEqual(self.json("leaks", "--json")["suppressed_bytes"], 16)

    def test_a_trace_that_comes_back_is_charged_again(self):
        self.write(heaptrack("+ 1", "+ 0", "+ 1"))
        self.assertEqual(self.stacks("--leaks"), {"main>a": 16, "main>b": 64})

    def test_numbers_of_every_length_are_read(self):
        pairs = [0x2, 0x9A, 0xFED, 0x1C0B]
        lines = [f"a {size:x} 2" for size in range(2, 0x2000)]
        lines += [f"+ {pair:0{width}x}" for pair in pairs for width in range(1, 11)]
        self.write(heaptrack(*lines, "#" * 99))
        self.assertEqual(self.stacks(), {"main>a": 10 * sum(pairs)})

    def test_the_fast_path_and_the_plain_one_agree(self):
        rng = random.Random(3)
        choices = ["+ 0", "+ 1", "- 0", "- 1", "+ 0\n- 0", "+ 1\n- 1"]
        lines = [f"c {n:x}" if n % 150 == 0 else rng.choice(choices) for n in range(3000)]
        text = heaptrack(*lines)
        self.write(text, "fast")
        self.write(text.replace("\n", "\r\n"), "plain")
        for view in "totals", "timeline", "changes", "rises", "lifetimes", "sizes":
            fast, plain = (
                sorted(self.run_tool("sql", "--csv", f"SELECT * FROM {view}", name).stdout.split())
                for name in ("fast", "plain")
            )
            self.assertGreater(len(fast), 2)
            self.assertEqual(fast, plain)

    def test_the_first_of_equal_peaks_wins(self):
        for between in [], ["c a"]:
            self.write(heaptrack("+ 1", "- 1", *between, "+ 0", "+ 0"))
            self.assertEqual(self.stacks(), {"main>b": 32})

    def test_a_temporary_is_freed_by_the_very_next_event(self):
        self.write(heaptrack("+ 0", "+ 0", "+ 1", "- 1", "- 0", "- 0"))
        self.assertEqual(self.stacks("--metric", "temporary"), {"main>b": 32})

    def test_inlined_frames_come_innermost_first_and_operator_new_goes(self):
        code = "s 1b operator new(unsigned long)", "i 40 1 3 0 7 4 0 8", "i 50 1 5"
        self.write(heaptrack(*code, "t 4 1", "t 5 4", "a 8 5", "+ 2"))
        [(frames, _, _)] = self.export()
        self.assertEqual([(f["function"], f["line"]) for f in frames[1:]], [("b", 8), ("a", 7)])

    def test_the_timeline_has_times_and_resident_sizes(self):
        self.write(heaptrack("+ 0", "c a", "R 2", "+ 1", "c 14", "R 3", "c 5"))
        query = "SELECT seconds, heap_bytes, rss_bytes FROM timeline LIMIT 3"
        rows = self.run_tool("sql", "--csv", query).stdout.split()[1:]
        self.assertEqual(rows, ["0.01,16,8192", "0.02,48,12288", "0.02,48,"])
        self.assertEqual(self.stacks("--leaks", "--from", "15ms"), {"main>b": 32})

    def test_a_recorded_leak_is_told_from_a_cache(self):
        report = self.json("leaks", "--json", self.fixture("heaptrack/service.zst"))
        growing = [site for site in report["sites"] if site["verdict"] == "growing"]
        self.assertEqual([(s["function"], s["bytes"]) for s in growing],
                         [("remember_session", 400 * 4000)])
        self.assertNotIn("suppressed", self.run_tool("leaks").stdout)

    def test_embedded_suppressions_apply_to_leaks_only(self):
        report = self.json("leaks", "--json", "--all", self.fixture("heaptrack/store-supp.gz"))
        self.assertEqual(sum(site["bytes"] for site in report["sites"]), 32144)
        self.assertEqual(sum(self.stacks("--leaks").values()), 39367)

    def test_heaptracks_own_suppressions_apply(self):
        self.write(heaptrack("s e tzset_internal", "i 40 1 5", "t 4 1", "a 8 4", "+ 2", "+ 0"))
        self.assertIn("8 B  leak:tzset_internal", self.run_tool("leaks").stdout)

    def test_diff_leaves_out_the_leaks_that_the_later_run_suppresses(self):
        rule = "S 8 leak:^a$"
        self.write(heaptrack(rule, "+ 0", "+ 1"), "before")
        self.write(heaptrack("+ 0", "+ 1"), "without")
        self.write(heaptrack(rule, "+ 0", "+ 0", "+ 0", "+ 1"), "after")
        for before in "before", "without":
            for metric in "leaks", "growth":
                words = "diff", "--metric", metric, before, "after", "--fail-on-increase", "0"
                report = self.json(*words, "--json")
                self.assertEqual([(report[key]["before"], report[key]["after"])
                                  for key in ("total", "suppressed")], [(32, 32), (16, 48)])
                self.assertEqual(report["functions"], [])
        self.assertIn("16 B before and 48 B after are suppressed", self.run_tool(*words).stdout)
        self.assertEqual(self.json("diff", "--json", "before", "after")["total"]["change"], 32)
        dropped = self.json("diff", "--json", "--leaks", "after", "without")
        self.assertEqual(dropped["total"]["after"], 48)

    def test_unnamed_frames_match_wherever_their_library_was_loaded(self):
        def run(name, base, *more):
            code = "s c /lib/libz.so", f"i {base + 16:x} 5", f"i {base + 99:x} 5", f"i {base:x} 1"
            sites = "t 4 1", "t 5 4", "t 6 1", "a 100 5", "a 8 6"
            return self.write(heaptrack(*code, *sites, "+ 2", "+ 3", *more), name)

        first, second = run("first", 0x7F1000), run("second", 0x7E5000)
        report = self.json("diff", "--json", first, second)
        self.assertEqual((report["functions"], report["stacks"]), ([], []))
        grown = self.json("diff", "--json", first, run("grown", 0x7A3000, "+ 2"))["functions"]
        self.assertEqual([(f["function"], f["total"]["change"], f["own"]["status"]) for f in grown],
                         [("[libz.so]", 256, "grew"), ("main", 256, "unchanged")])
        sites = self.json("leaks", "--json", second, "--baseline", first)["sites"]
        self.assertEqual({site["baseline"]["status"] for site in sites}, {"unchanged"})

    def test_rules_that_would_read_as_one_line_are_refused(self):
        rules = self.write("# mine\rleak:a\r", "rules.txt")
        self.write(heaptrack("+ 0"))
        self.assertIn("CR alone", self.refused("leaks", "out.bin", "--suppressions", rules))

    def test_a_killed_run_drops_its_half_line(self):
        self.write(heaptrack("+ 0", finished=False) + "+ 1")
        self.assertEqual(self.stacks(), {"main>a": 16})
        self.assertFalse(self.json("info", "--json")["complete"])

    def test_bytehounds_export_is_whole_without_closing_lines(self):
        killed = heaptrack("+ 0", "c a", "+ 1", version=2, finished=False).replace("10400", "10100")
        export = killed.replace("I 1000 100\n", "")
        for content, complete in [
            (export, True),
            (export + "+ 1", False),
            (killed, False),
            (export + "R 5\n", False),
            (export.replace("10100", "10200"), False),
            ("v 10100 2\nX app\n", False),
        ]:
            with self.subTest(content):
                self.assertEqual(self.json("info", "--json", self.write(content))["complete"],
                                 complete)
        self.write(export)
        self.run_tool("leaks", "--fail-on-leaked", "48")
        self.run_tool("leaks", "--fail-on-leaked", "47", status=1)

    def test_oddities_are_warned_of(self):
        done = self.run_tool("summary", self.write(heaptrack("A", "- 0", "Z 1", "+ 1")))
        self.assertIn("32 B at the peak", done.stdout)
        for warning in "attached to a running process", "ignored 1 free", "skipped 1 line":
            self.assertIn(warning, done.stderr)

    def test_a_broken_record_ends_the_reading(self):
        for line, cause in [
            ("+ 5", "line 17 refers to allocation 0x5"),
            ("+ 1g", "line 17 is not a valid '+' record"),
            ("t 1 4", "refers to stack node 0x4"),
            ("i 1 1 9", "refers to string 0x9"),
            ("a ffffffffffffffff 1", "larger than the limit"),
            ("v 10400 3", "a second recording"),
            ("X app", "line 17 names a second command"),
        ]:
            with self.subTest(line):
                self.write(heaptrack("+ 0", line, "+ 1", "#" * 99))
                done = self.run_tool("summary", status=3)
                self.assertIn("16 B at the peak", done.stdout)
                self.assertIn(cause, done.stderr)

    def test_raw_files_and_other_versions_are_refused(self):
        raw = self.fixture("heaptrack/store.raw.gz")
        self.assertIn("heaptrack --interpret", self.refused("summary", raw))
        for version in 0, 1, 4:
            self.write(heaptrack(version=version))
            self.assertIn(f"file version {version} is not supported", self.refused("summary"))
