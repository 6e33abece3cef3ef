"""What `tracekit record` makes of libraries that are loaded, unloaded, or bound in unusual ways."""

import shutil
import subprocess

from tests.support.recording import RecordingCase, build


class Loader(RecordingCase):
    def setUp(self):
        super().setUp()
        self.program = build("record_loader.c")
        for name, size in ("apple", 1000), ("berry", 3000):
            flags = "-shared", "-fPIC", f"-DNAME={name}", f"-DBYTES={size}"
            shutil.copy(build("record_plugin.c", *flags), self.folder / f"{name}.so")

    def test_libraries_loaded_in_turn_keep_their_own_names(self):
        self.record(self.program, "in_turn", "./apple.so", "./berry.so", "./apple.so")
        self.assertEqual(
            self.stacks("--leaks", "--focus", "^entry$"),
            {"main>in_turn>entry>apple": 2000, "main>in_turn>entry>berry": 3000},
        )

    def test_so_do_those_that_two_threads_load_and_unload_at_once(self):
        self.record(self.program, "at_once", "./apple.so", "./berry.so")
        self.assertEqual(
            self.below("entry", "--leaks"),
            {"entry>apple": (500_000, 500), "entry>berry": (1_500_000, 500)},
        )

    def test_calls_that_are_bound_straight_to_the_c_library_are_seen(self):
        self.record(self.program, "deep_binding", "./apple.so")
        found = self.below("deep_binding", "--leaks")
        self.assertEqual(found["deep_binding>entry>apple"], (1000, 1))
        self.assertNotIn("deep_binding", found)

    def test_binaries_on_both_sides_of_a_chroot_are_named(self):
        (self.folder / "jail").mkdir()
        (self.folder / "berry.so").rename(self.folder / "jail/berry.so")
        words = self.program, "jailed", "./apple.so", "/berry.so"
        if subprocess.run(words, cwd=self.folder).returncode == 77:
            self.skipTest("chroot() is not allowed here")
        self.record("--follow-fork", *words)
        self.assertEqual(
            self.stacks("--leaks", "--focus", "^entry$", *self.children()),
            {"main>jailed>entry>apple": 1000, "main>jailed>entry>berry": 3000},
        )

    def test_a_namespace_with_a_heap_of_its_own_is_a_gap(self):
        self.record(self.program, "own_namespace", "./apple.so")
        report = self.json("leaks", "--json", "--fail-on-leaked", "1GB", status=3)
        self.assertIn("dlmopen", " ".join(report["warnings"]))

    def test_the_program_gains_no_descriptor(self):
        alone = subprocess.check_output([self.program, "descriptors"], text=True)
        for mode in [], ["--cpu"]:
            self.assertEqual(self.record(*mode, self.program, "descriptors").stdout, alone)
