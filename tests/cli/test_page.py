"""The commands that write the page. What it does in a browser is tested in tests/page."""

import os
import time

from tests.support import captures
from tests.support.case import Case


class PageCommands(Case):
    def setUp(self):
        super().setUp()
        self.write(captures.service())

    def test_memrays_flags_and_file_names_work(self):
        for command in ("flamegraph", "table"):
            done = self.run_tool(command, "--temporal", "--no-web", "--leaks", "--inverted")
            self.assertEqual(done.stdout, f"Wrote tracekit-{command}-out.html\n")
            self.assertIn("already exists", self.refused(command))

    def test_open_hands_the_whole_path_to_the_desktop(self):
        opener = self.write('#!/bin/sh\nprintf %s "$1" >part && mv part opened\n', "bin/xdg-open")
        opener.chmod(0o755)
        env = dict(os.environ, PATH=f"{opener.parent}:{os.environ['PATH']}")
        self.run_tool("flamegraph", "--open", "-o", "-a; b.html", env=env)
        opened, deadline = self.folder / "opened", time.monotonic() + 60
        while not opened.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        self.assertEqual(opened.read_text(), str(self.folder.resolve() / "-a; b.html"))
        self.assertIn("needs the page in a file", self.refused("flamegraph", "--open", "-o", "-"))

    def test_a_limit_that_cannot_be_met_leaves_no_file(self):
        self.assertIn("smallest page", self.refused("flamegraph", "--max-page-size", "1k"))
        self.assertEqual(list(self.folder.glob("*.html")), [])

    def test_a_source_file_that_is_a_pipe_is_not_read(self):
        os.mkfifo(self.folder / "app.py")
        page = self.run_tool("flamegraph", "-o", "-", "--confidential-files", "none").stdout
        self.assertTrue(page.endswith("</html>\n"))
