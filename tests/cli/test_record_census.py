"""What a census finds in a native program, and that the program cannot tell."""

import collections
import re

from tests.support.recording import RecordingCase, build


class CensusCase(RecordingCase):
    def run_case(self, name, *flags):
        return self.record(*flags, "--", build("record_census.c"), name)

    def censuses(self, capture="out.bin"):
        """For each, {"table>*": bytes}."""
        found = []
        for line in self.run_tool("parse", capture).stdout.splitlines():
            if line.startswith("CENSUS"):
                paths = [""]
                found.append(collections.Counter())
            elif step := re.match(r"REFERENCE parent=(\d+) flags=\d+ name=(.*)", line):
                paths.append(f"{paths[int(step[1])]}>{step[2]}".lstrip(">"))
            elif row := re.match(r"HELD reference=(\d+) node=\d+ size=(\d+)", line):
                found[-1][paths[int(row[1])]] += int(row[2])
        return found


class Roots(CensusCase):
    def test_each_kind_of_root_holds_its_blocks_and_the_rest_are_lost(self):
        self.run_case("roots")
        held = self.censuses()[-1]
        expected = {
            "sessions": 30_000, "middle": 50_000, "table>*": 60_000, "per_thread": 80_000,
            "(mapped memory)": 90_000, "(lost)": 1000 + 300 + 4000, "(lost)>*": 9000 + 300,
        }
        self.assertEqual({path: held[path] for path in expected}, expected)
        self.assertAlmostEqual(held["(stack)"], 70_000, delta=1000)
        blocks = self.stacks("--leaks", "--allocator", "malloc")
        self.assertEqual(sum(held.values()), sum(blocks.values()))

    def test_a_block_held_through_the_parents_memory_is_not_lost(self):
        self.run_case("inherits", "--follow-fork")
        held = self.censuses(*self.children())[-1]
        self.assertEqual((sum(held.values()), held["(lost)"]), (50_000, 0))

    def test_memory_that_cannot_be_read_is_passed_over(self):
        self.run_case("holes")
        held = self.censuses()[-1]
        self.assertEqual((held["sessions"], held["table"]), (50_000, 3 * 4096))


class Harmless(CensusCase):
    def test_the_program_sees_no_signal_child_fork_handler_or_held_file(self):
        done = self.run_case("watch", "--census-every", "10ms")
        self.assertEqual((done.stdout, done.stderr), ("once\n", ""))
        self.assertGreater(len(self.censuses()), 1)

    def test_nor_does_a_worker_or_its_parent(self):
        done = self.run_case("watch_in_child", "--follow-fork", "--census-every", "10ms")
        self.assertEqual((done.stdout, done.stderr), ("once\n", ""))
        self.assertGreater(len(self.censuses(*self.children())), 1)

    def test_a_sandbox_gets_none_and_the_capture_says_so(self):
        self.run_case("sandboxed")
        self.assertEqual(self.censuses(), [])
        report = self.json("info", "--json")
        self.assertTrue(report["complete"])
        self.assertIn("1 census failed", report["warnings"][0])

    def test_they_can_be_turned_off(self):
        self.run_case("roots", "--no-census")
        self.assertEqual(self.censuses(), [])
