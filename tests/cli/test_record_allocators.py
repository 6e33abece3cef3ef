"""jemalloc, tcmalloc and mimalloc: linked, preloaded, absent, and inside the executable."""

import subprocess
import sys

from tests.support.recording import RecordingCase, build

JEMALLOC, TCMALLOC, MIMALLOC = "libjemalloc.so", "libtcmalloc_minimal.so", "libmimalloc.so"


class AllocatorCase(RecordingCase):
    def run_case(self, library, *words):
        """The shell keeps the recorder's library first, as `record` does with the user's own."""
        script = f'LD_PRELOAD="$LD_PRELOAD {library}" exec "$@"'
        return self.record("sh", "-c", script, "sh", *words)

    def amount(self, function, *words):
        return tuple(map(sum, zip((0, 0), *self.below(function, *words).values())))


class Operators(AllocatorCase):
    def assert_counted_once(self):
        self.assertEqual(self.amount("keep", "--leaks"), (87_654_321, 8))
        self.assertEqual(self.amount("scratch", "--leaks"), (0, 0))
        self.assertEqual(self.amount("scratch", "--metric", "allocated"), (1200, 12))
        self.assertEqual(self.total("main", "--metric", "allocated", "--allocator", "mmap"), 0)

    def test_every_form_counts_once_with_a_preloaded_allocator(self):
        for library in JEMALLOC, TCMALLOC, MIMALLOC:
            with self.subTest(library):
                self.run_case(library, build("record_operators.cc"))
                self.assert_counted_once()

    def test_so_it_does_in_a_program_that_is_bound_at_its_start(self):
        flags = "-Wl,-z,now,-z,relro,--no-as-needed", "-fno-plt", "-no-pie", "-ljemalloc"
        self.record(build("record_operators.cc", *flags))
        self.assert_counted_once()

    def test_a_new_handler_frees_and_throws_and_the_recording_goes_on(self):
        for library in JEMALLOC, TCMALLOC:  # mimalloc, built as C, aborts instead
            with self.subTest(library):
                done = self.run_case(library, build("record_operators.cc"), "overreach")
                self.assertEqual(done.stdout, "handled\ncaught\n")
                self.assertEqual(self.amount("set_aside", "--metric", "allocated"), (9000, 1))
                self.assertEqual(self.amount("set_aside", "--leaks"), (0, 0))
                self.assert_counted_once()


class OwnFunctions(AllocatorCase):
    def run_own(self, library, *words):
        return self.run_case(library, build("record_allocators.c"), *words)

    def test_a_program_finds_only_the_allocator_that_it_has(self):
        for library, found in ("", "0 0 0 0 0\n"), (JEMALLOC, "1 0 0 1 1\n"):
            self.assertEqual(self.run_own(library, "probe").stdout, found)

    def test_what_they_give_and_take_back_is_recorded_and_their_mappings_are_not(self):
        for library in JEMALLOC, TCMALLOC, MIMALLOC:
            with self.subTest(library):
                name = f"use_{library[3:11]}"
                self.run_own(library, name)
                self.assertEqual(self.amount(name, "--leaks"), (321, 3))

    def test_a_destroyed_heap_takes_its_blocks_along_and_a_deleted_one_does_not(self):
        self.run_own(MIMALLOC, "heaps")
        self.assertEqual(self.amount("destroyed", "--metric", "allocated"), (110_000, 4000))
        self.assertEqual(self.amount("destroyed", "--leaks"), (0, 0))
        self.assertEqual(self.amount("deleted", "--leaks"), (100_000, 3000))

    def test_a_census_names_holders_and_does_not_claim_to_know_what_is_lost(self):
        for library in JEMALLOC, TCMALLOC, MIMALLOC:
            with self.subTest(library):
                self.run_own(library, "lose")
                held = self.stacks("--metric", "held")
                self.assertEqual(held["kept"], 5000)
                self.assertNotIn("(mapped memory)", held)
                self.run_tool("leaks", "--fail-on-lost", "1", status=3)

    def test_one_that_is_loaded_later_is_told(self):
        self.assertIn("name it in LD_PRELOAD", self.run_own("", "load_late", TCMALLOC).stderr)
        self.run_tool("leaks", "--fail-on-leaked", "1GB", status=3)


class InsideTheExecutable(AllocatorCase):
    def assert_refused(self, program):
        self.assertIn("an allocator of its own", self.record(program, "lose").stderr)
        self.run_tool("leaks", "--fail-on-leaked", "1GB", status=3)

    def test_no_gate_passes_even_if_it_is_hidden_and_stripped(self):
        for archive in "libjemalloc_pic.a", "libtcmalloc_minimal.a":
            with self.subTest(archive):
                flags = "-s", f"-l:{archive}", "-Wl,--exclude-libs,ALL", "-lstdc++", "-lm"
                self.assert_refused(build("record_allocators.c", *flags))

    def test_a_prefix_does_not_hide_it(self):
        self.assert_refused(build("record_allocators.c", "-Duse_jemalloc=_rjem_malloc"))

    def test_a_launcher_with_one_leaves_no_doubt_about_the_program_that_it_becomes(self):
        self.write("#include <unistd.h>\nvoid _rjem_rallocx(void) {}\n"
                   "int main(int n, char **words) { return execv(words[1], words + 1); }", "run.c")
        subprocess.run(["cc", "-o", "run", "run.c"], cwd=self.folder, check=True)
        self.assertEqual(self.record("./run", sys.executable, "-S", "-c", "").stderr, "")
