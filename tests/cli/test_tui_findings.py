"""The diagnosis in the terminal UI at 80x24: findings, holders, workers and the peak."""

import re

from tests.cli.test_tui import Terminal
from tests.page import diagnosed
from tests.support import captures


def words(text):
    return " ".join(text.split())


class Diagnosis(Terminal):
    def setUp(self):
        super().setUp()
        diagnosed.write_all(self.folder)


class Findings(Diagnosis):
    def test_it_opens_on_the_first_finding_in_the_words_of_the_text(self):
        screen = words(self.start("audit.bin"))
        report = self.run_tool("leaks", "audit.bin").stdout.replace("->", "→")
        card = re.search(r"^1  GROWING +\S+(.*?)^ +measured", report, re.DOTALL | re.MULTILINE)
        self.assertRegex(card[1], r"held by +app.AUDIT(?s:.*)kept at +keep(?s:.*)made at +make")
        self.assertIn(words(card[1]), screen)
        self.assertRegex(screen, r"2 leaks\. .* 12.0 kB was lost.* [▁-█]{16} \+")

    def test_one_key_gives_its_stacks_alone_and_one_its_holder(self):
        self.start("audit.bin")
        self.press("j", until=r"held by +app.QUEUE")
        screen = self.press("S", until="355.0 kB left at the end, only the leak of make")
        self.assertRegex(screen, r"relay  \S*app.py:5 +355.0 kB\n>make")
        self.press("q", until=r"\[1 Leaks\](?s:.*)held by +app.QUEUE")
        screen = self.press("H", until=r"^ 355.0 kB \d+%  app.QUEUE\[\*\]")
        self.assertRegex(screen, r"still rising.\n holding +355.0 kB  355 str\n made at .* make")
        self.press("q", "4", until=self.total("audit.bin"))

    def test_the_editor_opens_at_the_line_that_keeps(self):
        self.write('#!/bin/sh\necho "opened at $1"; read -r _\n', "ed").chmod(0o755)
        screen = self.start("audit.bin", before="EDITOR=./ed")
        self.assertRegex(screen, r"kept at +keep  \S*app.py:20\n +statement_20\(\)")
        self.press("e", until=r"opened at \+20")

    def test_what_was_freed_at_exit_is_shown_at_its_own_peak(self):
        self.start("tidy.bin")
        self.press("S", until="1.2 MB at the selection's own peak, only the leak of make")

    def test_lost_blocks_have_a_row(self):
        self.start("audit.bin")
        self.press("j", "j", until=r"> lost +12.0 kB +drop(?s:.*)120 blocks was lost: nothing")
        self.press("H", until=r"^ 12.0 kB \S+  \(lost\)")

    def test_before_the_first_census_what_is_held_is_unknown(self):
        self.start("audit.bin", before="TERM=xterm-256color")
        self.press("H", until="held at the last census")
        self.mouse(0, 15, 3)
        screen = self.see("No census was taken by 10 ms, so what is held is unknown")
        self.assertNotRegex(screen, r"\b0 B")
        self.assertNotRegex(self.press("4", until=r"\[4 Functions\](?s:.*)No census"), r"\b0 B")

    def test_a_capture_without_a_census_says_so(self):
        self.assertNotIn("H holders", self.start("out.bin"))
        self.press("H", until="This capture has no census")

    def test_the_filter_finds_a_row_by_its_holder_or_any_caller(self):
        self.start("audit.bin")
        for query in ("app.QUEUE", "relay"):
            screen = self.press("/", query, "Enter", until=rf"/{query}(?s:.*)held by +app.QUEUE")
            self.assertEqual(screen.count("GROWING"), 1)
            self.press("q", until=r"GROWING.*\n.*GROWING")

    def test_a_baseline_gives_each_leak_its_fate(self):
        screen = self.start("fixed.bin --baseline out.bin")
        self.assertRegex(screen, r"> FIXED +0 B +leak  app.py:7(?s:.*)1.2 MB before")


class Workers(Diagnosis):
    def test_the_one_that_leaks_is_named_and_any_can_be_chosen(self):
        screen = self.start("family.bin --workers")
        self.assertRegex(screen, r"RSS sum (?s:.*)1 leak in process 238\.(?s:.*)238 only: 1 of 41")
        screen = self.press("7", until="1 of 41 processes has a leak")
        self.assertRegex(screen, r"> 238 +complete +\+\S+ kB +1.7 MB +1.7 MB +23.8 MB  leak  app")
        self.press("/", "205", "Enter", until=r"> 205 +no end(?s:.*)or was killed")
        screen = self.press("q", "G", "Enter", until=r"process 240(?s:.*)Nothing is still growing")
        self.assertRegex(screen, r"heap +520.0 kB(?s:.*)RSS +24.0 MB")
        self.assertNotIn("GROWING", screen)
        self.press("q", until=r"RSS sum(?s:.*)> 240")

    def test_a_killed_one_and_one_that_cannot_be_judged_are_marked(self):
        self.write(captures.Capture(pid=300), "brief.bin")
        self.assertIn("1 killed: see Workers", self.start("second.bin killed.bin brief.bin"))
        screen = self.press("7", until="1 cannot be judged. 1 was killed.")
        self.assertRegex(screen, r"100 +killed(?s:.*)300 +complete +unjudged")

    def test_unread_files_are_mentioned_with_the_remedy(self):
        screen = self.start("family.bin")
        self.assertIn("40 workers unread: add --workers", screen)
        self.assertRegex(words(screen), "Growth cannot be judged, as .* to read all, add --workers")


class Peak(Terminal):
    def test_it_has_the_lines_and_the_explanation_of_the_text(self):
        self.assertRegex(self.start("out.bin"), r"heap +9.4 MB(?s:.*)RSS +60.0 MB")
        screen = self.press("2", until=r"> +8.0 MB +85% ■+ +1  spike  app.py:15")
        report = self.run_tool("peak", "out.bin").stdout
        self.assertIn(words(report[report.index("The RSS peaked"):]), words(screen))
        self.assertRegex(screen, r">   15  statement_15\(\)(?s:.*)Called from serve \(app.py:5\)")


class Reading(Terminal):
    def test_long_names_keep_their_ends_and_every_caller_can_be_listed(self):
        self.write(captures.crowded(), "crowded.bin")
        self.start("crowded.bin --leaks")
        self.press("4", "/", "very", "Enter", until=r"::erase")
        self.press("q", "/", "shared", "Enter", "Enter", until="and 7 more")
        self.press("a", *"JJJJJJ", until="caller11")

    def test_a_fold_keeps_the_zoom(self):
        self.start("out.bin --leaks")
        self.press("3", "Home", "Down", "Down", "Enter", until="all > main > leak")
        self.press("f", until="all > main > leak(?s:.*)iterencode")
