"""Inputs on which `make fuzz` once failed. Each must give a report, or a message that names it."""

import gzip
import subprocess

from tests.support.case import FIXTURES, TRACEKIT, Case

COMMANDS = ("flamegraph -o -", "leaks", "tree --inverted", "stats", "transform pprof -o -")


class Findings(Case):
    def test_each_is_reported_or_refused_by_name(self):
        findings = sorted((FIXTURES / "findings").iterdir())
        self.assertTrue(findings)
        for finding in findings:
            self.write(gzip.decompress(finding.read_bytes()), "found")
            for command in COMMANDS:
                with self.subTest(finding=finding.name, command=command):
                    words = [TRACEKIT, *command.split(), "found"]
                    done = subprocess.run(words, cwd=self.folder, capture_output=True, timeout=60)
                    self.assertIn(done.returncode, (0, 2, 3), done.stderr)
                    if done.returncode:
                        self.assertRegex(done.stderr, rb"tracekit: (warning: )?found: ")
