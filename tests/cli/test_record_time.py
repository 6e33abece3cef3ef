"""Wall time, and the CPU time of threads that end before a timer can see them."""

from tests.support.recording import RecordingCase, build

LEAST_WAIT_NS = 0.25e9  # of 0.4 s: a busy machine delays the first and the last look


class TimeCase(RecordingCase):
    def run_case(self, name, *options, flags=()):
        return self.record("--cpu", *options, build("record_waits.c", *flags), name)

    def own_stacks(self, *words):
        """{"caller>callee": value}, with the program's own functions only."""
        found = {}
        for frames, value, _ in self.export(*words):
            key = ">".join(f["function"] for f in frames if "tests/programs" in f["file"])
            found[key] = found.get(key, 0) + value
        return found


class Wall(TimeCase):
    def test_waits_are_not_cut_short_and_have_their_stacks_with_or_without_frame_pointers(self):
        for flags in (), ("-O0",):
            with self.subTest(flags):
                self.assertEqual(self.run_case("waits", "--wall", flags=flags).stderr, "")
                wall = self.own_stacks()
                for way in "sleep", "poll", "epoll", "read":
                    self.assertGreater(wall.get(f"wait_once>in_{way}", 0), LEAST_WAIT_NS, wall)
                self.assertGreater(wall["main>waits>in_threads"], LEAST_WAIT_NS)
                self.assertGreater(self.total("spin"), 0.1e9)
                self.assertLess(self.total("wait_once", "--metric", "cpu-time"), 0.05e9)

    def test_the_process_ends_with_its_own_last_thread(self):
        self.assertEqual(self.run_case("main_leaves", "--wall").stdout, "left in a buffer")
        self.assertGreater(self.total("outlive"), LEAST_WAIT_NS)

    def test_a_followed_child_is_watched(self):
        self.run_case("forks", "--wall", "--follow-fork")
        self.assertGreater(self.total("in_sleep", *self.children()), LEAST_WAIT_NS)

    def test_the_program_gains_no_descriptor(self):
        plain = self.run_case("descriptors").stdout
        self.assertEqual(self.run_case("descriptors", "--wall").stdout, plain)

    def test_time_that_cannot_be_seen_is_told(self):
        self.assertIn("lacks wall time", self.run_case("enters_sandbox", "--wall").stderr)
        self.assertFalse(self.json("info", "--json")["complete"])

    def test_it_needs_cpu_samples(self):
        self.assertIn("add --cpu", self.record("--wall", "true", status=2).stderr)


class ShortThreads(TimeCase):
    def test_they_get_their_share(self):
        used_ns = int(self.run_case("short_threads").stdout)
        self.assertAlmostEqual(self.total("short_job"), used_ns, delta=used_ns / 2)
