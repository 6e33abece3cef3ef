"""A test case that runs the program in a folder of its own."""

import collections
import json
import os
import pathlib
import shutil
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures"
TRACEKIT = os.path.abspath(os.environ.get("TRACEKIT", ROOT / "build/tracekit"))


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = pathlib.Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, content, name="out.bin"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = content.encode()
        path.write_bytes(content if isinstance(content, bytes) else content.bytes())
        return path

    def fixture(self, path, name="out.bin"):
        return self.write((FIXTURES / path).read_bytes(), name)

    def run_tool(self, *words, status=0, **options):
        """The finished process, with its output as text unless `raw` is set."""
        raw = options.pop("raw", False)
        options.setdefault("stdout", subprocess.PIPE)
        if "input" not in options:
            options["stdin"] = subprocess.DEVNULL
        done = subprocess.run(
            [TRACEKIT, *map(str, words)],
            cwd=self.folder, stderr=subprocess.PIPE, timeout=120, **options,
        )
        done.stderr = done.stderr.decode()
        if done.stdout is not None and not raw:
            done.stdout = done.stdout.decode()
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def json(self, *words, **options):
        return json.loads(self.run_tool(*words, **options).stdout)

    def refused(self, *words, **options):
        return self.run_tool(*words, status=2, **options).stderr

    def export(self, *words, **options):
        """[(frames, value, count)] from `transform json`."""
        report = self.json("transform", "json", "-o", "-", *words, **options)
        rows = [
            ([report["frames"][i] for i in stack["frames"]], stack["value"], stack["count"])
            for stack in report["stacks"]
        ]
        self.assertEqual(report["total"]["value"], sum(row[1] for row in rows))
        return rows

    def stacks(self, *words, **options):
        """{"main>load": value}"""
        sums = collections.Counter()
        for frames, value, _ in self.export(*words, **options):
            sums[">".join(frame["function"] for frame in frames)] += value
        return dict(sums)
