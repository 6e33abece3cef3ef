"""Fresh captures of the example service, and the figures of `stats`."""

import json
import subprocess
import sys

from tests.conformance.live import LiveCase
from tests.support.case import ROOT

SERVICE = ROOT / "examples/service.py"


class Service(LiveCase):
    def growing(self):
        sites = self.json("leaks", "--json", "--workers")["sites"]
        return [site["function"] for site in sites if site["verdict"] == "growing"]

    def test_the_leak_alone_grows_however_it_is_recorded(self):
        for flags in ([], ["--native"], ["--trace-python-allocators"]):
            self.record(*flags, SERVICE)
            self.assertEqual(self.growing(), ["leak_per_request"])
        self.record("--follow-fork", SERVICE, "--workers", 2)
        self.assertEqual(self.growing(), ["leak_per_request"])

    def test_so_it_does_in_a_killed_run(self):
        with self.assertRaises(subprocess.TimeoutExpired):
            command = [sys.executable, "-m", "memray", "run", "-q", "-o", "out.bin", SERVICE]
            subprocess.run(command, cwd=self.folder, timeout=2.5)
        self.assertEqual(self.growing(), ["leak_per_request"])

    def test_the_fix_passes_the_gate(self):
        self.record(SERVICE, "--fixed")
        self.run_tool("leaks", "--fail-on-growth", 0)

    def test_stats_equal_memrays(self):
        for name, capture in self.workloads():
            self.memray("stats", "--json", "-f", "-o", "theirs.json", capture)
            theirs = json.loads((self.folder / "theirs.json").read_text())
            ours = self.json("stats", "--json", "-o", "-")
            for key in (
                "total_num_allocations",
                "total_bytes_allocated",
                "allocator_type_distribution",
                "top_allocations_by_size",
            ):
                self.assertEqual(ours[key], theirs[key], name)
