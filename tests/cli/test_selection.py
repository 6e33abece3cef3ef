"""Metrics, ranges and filters, seen through `transform`."""

from tests.support import captures
from tests.support.case import Case
from tests.support.writer import MMAP, Capture


class Selection(Case):
    def setUp(self):
        super().setUp()
        capture = Capture()
        early = capture.allocate("main>early", 100)
        capture.tick(1000)
        capture.free(capture.allocate("main>spike", 9000))
        capture.tick(1000)
        capture.thread(2, "loader")
        capture.allocate("run>map", 4096, MMAP)
        capture.free(early)
        capture.tick(1000)
        capture.allocate("", 7)
        self.write(capture)

    def test_each_metric(self):
        self.assertEqual(self.stacks(), {"main>early": 100, "main>spike": 9000})
        self.assertEqual(self.stacks("--leaks"), {"run>map": 4096, "": 7})
        self.assertEqual(self.stacks("--temporary-allocations"), {"main>spike": 9000})
        self.assertEqual(sum(self.stacks("--metric", "allocated").values()), 13203)

    def test_a_range_has_its_own_peak_leaks_and_signed_growth(self):
        late = ("--from", "2.5s", "--to", "2900ms")
        self.assertEqual(self.stacks(*late), {"main>early": 100, "run>map": 4096})
        self.assertEqual(self.stacks("--to", "0.5", "--leaks"), {"main>early": 100})
        self.assertEqual(
            self.stacks(*late, "--metric", "growth"), {"main>early": -100, "run>map": 4096}
        )

    def test_filters(self):
        everything = ("--metric", "allocated")
        self.assertEqual(self.stacks(*everything, "--thread", "loader"), {"run>map": 4096, "": 7})
        self.assertEqual(self.stacks(*everything, "--thread", "0x2", "--ignore", "map"), {"": 7})
        self.assertEqual(self.stacks(*everything, "--allocator", "mmap"), {"run>map": 4096})
        self.assertEqual(self.stacks("--focus", "^ear"), {"main>early": 100})
        self.assertEqual(self.stacks("--hide", "early|spike"), {"main": 9100})

    def test_threads_split_under_their_own_names(self):
        self.assertEqual(
            self.stacks("--leaks", "--split-threads"),
            {"thread 0x2 (loader)>run>map": 4096, "thread 0x2 (loader)": 7},
        )

    def test_folded_output_names_the_empty_stack(self):
        self.assertEqual(
            self.run_tool("transform", "folded", "--leaks", "-o", "-").stdout,
            "run (app.py:1);map (app.py:1) 4096\n(no Python stack) 7\n",
        )

    def test_wrong_choices_say_what_there_is(self):
        for words, message in (
            (["--thread", "nobody"], "0x2 (loader)"),
            (["--process", "5"], "100"),
            (["--metric", "cpu"], "peak, leaks, growth"),
            (["--metric", "allocated", "--to", "1"], "whole run only"),
            (["--from", "1m"], "lasted only 3.0 s"),
            (["--snapshots", "9:"], "the last one is 3"),
            (["--focus", "("], "not a regular expression"),
            (["--leaks", "--temporary-allocations"], "give one"),
            (["--leeks"], "did you mean --leaks?"),
        ):
            self.assertIn(message, self.refused("transform", "json", *words))


class Files(Case):
    def test_reports_get_memrays_names_and_replace_only_when_forced(self):
        self.write(Capture(), "runs/memray-app.py.12.bin")
        words = ("flamegraph", "runs/memray-app.py.12.bin")
        page = "runs/tracekit-flamegraph-app.py.12.html"
        self.assertIn(page, self.run_tool(*words).stdout)
        self.assertIn("-f replaces it", self.refused(*words))
        self.run_tool(*words, "-f")

    def test_an_input_is_never_overwritten(self):
        before = self.write(Capture()).read_bytes()
        self.assertIn("is an input", self.refused("flamegraph", "-f", "-o", "./out.bin"))
        self.assertEqual((self.folder / "out.bin").read_bytes(), before)

    def test_with_no_file_named_the_only_capture_is_read(self):
        self.write("print(1)\n", "app.py")
        self.assertIn("none in this folder", self.refused("info"))
        self.write(Capture(), "a.bin")
        self.assertIn("a.bin", self.run_tool("info").stdout)
        self.write(Capture(pid=5), "b.bin")
        self.assertIn("a.bin, b.bin", self.refused("info"))

    def test_a_failed_write_to_standard_output_is_an_error(self):
        self.write(Capture())
        with open("/dev/full", "w") as full:
            self.assertIn("No space left", self.refused("info", stdout=full))


class Wording(Case):
    def setUp(self):
        super().setUp()
        self.write(captures.service())

    def test_repeated_patterns_all_count(self):
        stacks = self.stacks(
            "--focus", "spike", "--focus", "cache", "--hide", "serve", "--hide", "x"
        )
        self.assertEqual(set(stacks), {"spike", "cache"})

    def test_leaks_names_its_range(self):
        text = " ".join(self.run_tool("leaks", "--snapshots", "10:11").stdout.split())
        self.assertIn("240.0 kB was allocated and not freed from 100 ms to 120 ms", text)

    def test_a_compressed_store_and_an_unknown_duration_are_named(self):
        self.assertIn("a store must be", self.refused("info", self.fixture("store/v1.tkdb.gz")))
        untimed = self.fixture("vmprof/v1-cpython27.prof.gz")
        self.assertIn("does not say how long", self.refused("summary", untimed, "--to", "1s"))
