"""The terminal UI in tmux, started from a shell: keys in, the screen's text out."""

import os
import re
import shlex
import subprocess
import time

from tests.support import captures
from tests.support.case import FIXTURES, TRACEKIT, Case

SIZE = r"[+-]?[\d.]+ [kM]?B"


class Terminal(Case):
    def setUp(self):
        super().setUp()
        captures.write_all(self.folder, large=False)

    def tmux(self, *words):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self.folder / "socket", *map(str, words)]
        return subprocess.check_output(command, cwd=self.folder, timeout=60).decode()

    def start(self, words, size=(80, 24), before="", until="Q quit"):
        shell = "env LC_ALL=C.UTF-8 PS1='$ ' HISTFILE= NO_COLOR= bash --norc --noprofile"
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], shell)
        self.addCleanup(self.tmux, "kill-server")
        self.see(r"^\$")
        return self.press(f"{before} {shlex.quote(TRACEKIT)} tui {words}", "Enter", until=until)

    def see(self, pattern, *flags):
        """The screen, once it has the pattern and is the same twice running."""
        deadline, last = time.monotonic() + 60, None
        while (screen := self.tmux("capture-pane", "-p", *flags)) != last or not re.search(
            pattern, screen, re.MULTILINE
        ):
            self.assertLess(time.monotonic(), deadline, f"no {pattern!r} in:\n{screen}")
            last = screen
            time.sleep(0.02)
        return screen

    def press(self, *keys, until):
        self.tmux("send-keys", "--", *keys)
        return self.see(until)

    def mouse(self, button, x, y, to_x=None):
        """A press and, unless it is the wheel, a release."""
        release = f"\x1b[<0;{(to_x or x) + 1};{y + 1}m" if button == 0 else ""
        self.tmux("send-keys", "-l", f"\x1b[<{button};{x + 1};{y + 1}M{release}")

    def total(self, *words):
        """As `summary` words it: "9.4 MB at the peak"."""
        heading = " ".join(self.run_tool("summary", *words).stdout.split("TOTAL")[0].split())
        return re.escape(re.search(rf"{SIZE}.*?(?=\.?$)", heading).group())

    def assert_restored(self, status):
        self.see(r"\$ ?\n*\Z")
        self.press(
            "echo status=$?; stty -a | grep -o ' -*icanon.* -*echo '", "Enter", until=r"^ .*echo$"
        )
        self.see(rf"status={status}\n icanon iexten echo")
        modes = "#{alternate_on}#{cursor_flag}#{mouse_any_flag}#{keypad_cursor_flag}"
        self.assertEqual(self.tmux("display", "-p", modes), "0100\n")


class Views(Terminal):
    def test_what_is_held_is_walked_by_path(self):
        self.write((FIXTURES / "tracer/census.bin").read_bytes(), "census.bin")
        self.assertIn("14.4 MB held at the last census", self.start("census.bin --metric held"))
        self.press("j", "Enter", until=r"> +5.0 MB .* service.TABLE\n +403.3 kB .* service.AUDIT")
        self.press("4", until=r"PATH(?s:.*) 400  service.AUDIT\[\*\]")

    def test_focused_code_is_shown_at_its_own_peak(self):
        self.start("out.bin --focus leak --metric peak", size=(120, 24))
        self.assertIn("unfiltered peak 9.", self.see("1.2 MB at the selection's own"))

    def test_suppressions_apply_to_leaks_and_to_the_comparison(self):
        self.write("leak:^leak$\n", "rules")
        screen = self.start("out.bin --suppressions rules --baseline fixed.bin", size=(120, 24))
        self.assertRegex(screen, "Nothing is still growing.* 1.2 MB suppressed")
        self.assertNotIn("GROWING", screen)
        self.press("Q", until=r"\$ ?\n*\Z")
        words = "out.bin --suppressions rules --baseline fixed.bin --leaks"
        self.press(f"{shlex.quote(TRACEKIT)} tui {words}", "Enter", until="without what is supp")
        self.see("Nothing has changed")

    def test_leaks_has_the_figures_of_the_text_report(self):
        screen = self.start("out.bin", size=(80, 34))
        self.assertRegex(screen, r"> GROWING +\+[\d.]+ kB +1.2 MB +1.2 MB [▁-█]+  leak  app.py:7")
        self.assertRegex(screen, r"made at +leak  app.py:7\n +statement_7\(\)")
        self.assertIn("3 frames in json", screen)
        report = self.run_tool("leaks", "out.bin").stdout
        rows = re.findall(rf"^   ([a-z -]+?) +\S+ +({SIZE}) +({SIZE})  (\S+)", report, re.MULTILINE)
        self.assertGreater(len(rows), 3)
        for verdict, left, most, name in rows:
            self.assertRegex(screen, rf"{verdict} +{left} +{most} \S+  {re.escape(name)}")

    def test_the_tree_is_walked_a_level_at_a_time(self):
        self.start("out.bin")
        screen = self.press("2", "2", until=self.total("out.bin"))
        self.assertRegex(screen, r"> +8.0 MB +85% ■+ +1  serve  app.py:5 > spike")
        self.press("j", "Enter", until=r"all > main > leak > dumps\n.*\n>.*\(frames in json\)")
        self.press("Left", until=r"^>.* main  app.py:2")
        self.press("v", until=r"innermost first\n all\n.*\n> +8.0 MB .* spike  app.py:15")
        self.press("v", "i", until="Imports are shown")
        self.assertNotIn("(imports)", self.see("walk"))

    def test_flame_moves_zooms_and_unfolds(self):
        self.start("out.bin --leaks")
        self.press("3", "Home", "Down", "Down", until=r"^ 1.2 MB 6\d%  leak  app.py:7")
        self.press("Right", until=r"^ 500.3 kB 2\d%  cache")
        self.press("Enter", until=r"all > serve > cache\n>cache  app.py:11 +500.3 kB")
        self.press("q", "Right", until=r"walk x51")
        self.press("f", until=r"iterencode")

    def test_functions_have_the_figures_of_summary_and_sort_and_filter(self):
        self.start("out.bin --metric allocated", size=(100, 34))
        screen = self.press("4", until="OWN")
        report = self.run_tool("summary", "out.bin", "--metric", "allocated").stdout
        rows = re.findall(rf"^ +({SIZE}) +\S+ +({SIZE}) +\S+ +(\d+)  (\S+)", report, re.MULTILINE)
        self.assertGreater(len(rows), 8)
        for total, own, count, name in rows:
            self.assertRegex(screen, rf" {own}.* {total} +\S+ +{count}  {re.escape(name)}")
        self.press("s", until=r"TOTAL▾.*\n>.* serve ")
        screen = self.press("/", "E", "n", "c", "o", "x", "BSpace", until=r"^ /Enco ")
        listed = set(re.findall(r"\d  (\S+)  \S+py", screen))
        self.assertEqual(listed, {"<module>", "dumps", "encode", "iterencode"})
        self.press("Escape", until=" serve ")

    def test_the_filter_takes_a_regular_expression(self):
        self.start("out.bin --metric allocated", size=(100, 34))
        self.press("4", until="BLOCKS")
        screen = self.press("/", *"^DUMPS|^enc.de$", until=r"^ /\S+de\$ ")
        self.assertEqual(set(re.findall(r"\d  (\S+)  \S+py", screen)), {"dumps", "encode"})

    def test_the_selection_follows_a_switch(self):
        self.start("out.bin")
        self.press("j", until=r"^> levelled.*cache")
        self.press("4", "Enter", until=r"^>.* cache  app.py\n(.*\n)* called by +600.2 kB  serve")
        self.press("3", until=r"^ 600.2 kB 6.4%  cache")
        self.press("Tab", "Tab", until=r"Peak heap +9.4 MB")

    def test_every_view_follows_the_timeline_metric_and_thread(self):
        self.start("out.bin")
        self.press("P", "2", until=self.total("out.bin", "--snapshots", "45:45"))
        self.see(r"RSS 60.0 MB")
        self.press("p", "[", "[", "[", until=self.total("out.bin", "--snapshots", "29:29"))
        self.press("m", "j", "j", "Enter", "{", "{", "]", until="net growth")
        self.see(self.total("out.bin", "--metric", "growth", "--snapshots", "28:30").lstrip("\\+"))
        self.press("1", until="From 280 ms to 310 ms: Growth cannot be judged")
        self.press("0", "m", "k", "Enter", "t", "G", "Enter", until=r"thread 0x2 \(worker\)")
        self.see(self.total("out.bin", "--leaks", "--thread", "worker"))
        self.press("t", "g", "j", "Enter", until=r"thread 0x1.*\n.*thread 0x2")

    def test_a_baseline_adds_a_comparison(self):
        self.assertIn("1 leak fixed (leak)", self.start("fixed.bin --baseline out.bin"))
        self.press("6", "m", "j", "Enter", until=r" -1.2 MB +-1.2 MB +1.2 MB +0 B  iterencode")

    def test_several_processes_can_be_told_apart(self):
        self.start("out.bin second.bin --leaks")
        self.see(self.total("out.bin", "second.bin", "--leaks"))
        self.press("t", "j", "j", "j", "Enter", until="process 200")
        self.see(self.total("out.bin", "second.bin", "--leaks", "--process", "200"))

    def test_the_mouse_selects_drags_and_scrolls(self):
        self.start("out.bin", before="TERM=xterm-256color")
        self.mouse(0, 30, 1)
        self.see(r"\[4 Functions\]")
        self.mouse(0, 50, 8)
        self.see(r"^>.* spike")
        self.mouse(65, 50, 10)
        self.see(r"^>.* walk")
        self.mouse(0, 15, 3, to_x=34)
        self.see(self.total("out.bin", "--snapshots", "0:17"))

    def test_an_incomplete_capture_says_so_and_an_empty_one_opens(self):
        self.assertIn("INCOMPLETE", self.start("killed.bin"))
        self.press("5", until="killed.bin: incomplete")
        self.press("Q", until=r"^\$ ?$")
        self.press(f"{shlex.quote(TRACEKIT)} tui empty.bin", "Enter", until="Nothing was held")


class Surroundings(Terminal):
    def test_the_editor_gets_the_path_as_one_word(self):
        name = "a; touch hacked $(b).py"
        capture = captures.Capture()
        capture.allocate([("main", name, 3)], 100_000)
        self.write(capture, "odd.bin")
        self.write(captures.SOURCE, name)
        self.write('#!/bin/sh\nprintf "[%s]\\n" "$1" "$2" "${3##*/}"; read -r _\n', "ed").chmod(
            0o755
        )
        self.start("odd.bin", before="EDITOR='./ed --wait'")
        self.press("e", until=r"\[--wait\]\n\[\+3\]\n\[a; touch hacked \$\(b\).py\]")
        self.press("Enter", until="Q quit")
        self.assertFalse((self.folder / "hacked").exists())

    def test_w_writes_a_page_and_replaces_none(self):
        kept = self.write("mine", "tracekit-flamegraph-out.html")
        self.start("out.bin")
        self.press("w", until="Wrote tracekit-flamegraph-out-2.html")
        self.assertEqual(kept.read_text(), "mine")
        self.assertIn("</html>", (self.folder / "tracekit-flamegraph-out-2.html").read_text())

    def test_names_stay_text_and_wide_ones_keep_the_columns(self):
        self.start("hostile.bin", size=(150, 30))
        self.press("4", until="1  読み込み_e\u0301  app.py")
        self.assertNotIn("script", self.press("/", "読", "Enter", until=r"^>.*読み込み").split("OWN")[1])
        self.press("5", until=r"\\x1b\[31m")

    def test_a_plain_terminal_gets_ascii_and_no_colour(self):
        self.assertTrue(self.start("out.bin", before="LC_ALL=C NO_COLOR=1").isascii())
        self.press("3", until=r"\|all")
        self.assertNotRegex(self.see("all", "-e"), r"\x1b\[[34][0-8]")

    def test_colours_are_those_that_the_terminal_has(self):
        self.start("out.bin", before="TERM=screen-256color")
        self.see(r"\x1b\[38;5;32m", "-e")
        self.press("Q", until=r"^\$ ?$")
        self.press(f"TERM=screen {shlex.quote(TRACEKIT)} tui out.bin", "Enter", until="Q quit")
        self.assertNotIn(";5;", self.see(r"\x1b\[36m", "-e"))

    def test_it_survives_any_resize(self):
        self.start("out.bin")
        for width, height in ((1, 1), (200, 3), (7, 60)):
            self.tmux("resize-window", "-x", width, "-y", height)
            self.tmux("send-keys", "3", "j", "1")
        self.tmux("resize-window", "-x", 160, "-y", 40)
        self.see(r"SHAPE.*── leak")

    def test_quitting_restores_the_terminal(self):
        self.start("- <out.bin")
        self.tmux("send-keys", "q")
        self.assert_restored(0)

    def test_ctrl_z_and_ctrl_c_restore_the_terminal(self):
        self.start("out.bin")
        self.press("C-z", until="Stopped")
        self.assert_restored(148)
        self.press("clear; fg", "Enter", until="GROWING")
        self.press("2", until="The RSS peaked")
        self.tmux("send-keys", "C-c")
        self.assert_restored(130)

    def test_loading_shows_progress_and_can_be_cancelled(self):
        self.start("-", before="(head -c 300 out.bin; sleep 100) |", until="Reading")
        self.tmux("send-keys", "C-c")
        self.assert_restored(130)

    def test_without_a_terminal_it_names_summary(self):
        self.assertIn("tracekit summary", self.refused("tui", "out.bin"))
        self.start("out.bin", before="TERM=dumb", until="cannot draw with TERM=dumb")


class Completion(Terminal):
    def test_zsh_completes_commands_flags_and_choices(self):
        self.write(self.run_tool("help", "--as", "zsh").stdout, "functions/_tracekit")
        self.start("--help", until="--no-store")
        self.press("PS1='zsh> ' zsh -f", "Enter", until="^zsh>")
        setup = "fpath=($PWD/functions $fpath); autoload compinit; compinit -u -D; echo $((6 * 7))"
        self.press(setup, "Enter", until="^42")
        self.press("tracekit summ", "Tab", until="tracekit summary")
        self.press(
            "--group", "Tab", "pa", "Tab", "kil", "Tab", until="--group-by package killed.bin"
        )
        self.press("C-u", "tracekit record -- tracekit hold", "Tab", until="-- tracekit holders")
