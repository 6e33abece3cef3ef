"""What `make install` puts in place, and the help that comes from the tables of commands."""

import os
import re
import subprocess

from tests.support.case import ROOT, TRACEKIT, Case


class Install(Case):
    def make(self, goal):
        build = os.path.relpath(os.path.dirname(TRACEKIT), ROOT)
        settings = [f"BUILD={build}", f"DESTDIR={self.folder}/a root", "PREFIX=/opt/tk"]
        env = dict(os.environ, MAKEFLAGS="")
        subprocess.run(["make", "-s", "-C", ROOT, goal, *settings], env=env, check=True)

    def test_an_installed_copy_records_and_reports_and_is_removed_whole(self):
        self.make("install")
        prefix = self.folder / "a root/opt/tk"
        for path in ("include/tracekit.h", "share/man/man1/tracekit.1", "share/doc/tracekit/docs"):
            self.assertTrue((prefix / path).exists(), path)
        moved = prefix.rename(self.folder / "moved")
        for words in (["record", "--", "ls"], ["flamegraph"]):
            subprocess.run(
                [moved / "bin/tracekit", *words], cwd=self.folder, check=True, capture_output=True
            )
        self.assertTrue((self.folder / "tracekit-flamegraph-out.html").exists())
        moved.rename(prefix)
        self.make("uninstall")
        self.assertEqual([path for path in prefix.rglob("*") if not path.is_dir()], [])


class Help(Case):
    def commands(self):
        listing = self.run_tool("help").stdout.split("Commands:")[1]
        return re.findall(r"^  (\w+)  ", listing, re.MULTILINE)

    def test_every_command_and_flag_is_in_the_manual_and_has_an_example(self):
        manual = self.run_tool("help", "--as", "man").stdout.replace("\\-", "-")
        self.assertGreater(len(self.commands()), 14)
        for command in self.commands():
            text = self.run_tool(command, "--help").stdout
            self.assertRegex(text, rf"Examples:\n  .*tracekit {command}")
            self.assertIn(f"\n.SS {command} ", manual)
            for flag in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.MULTILINE):
                self.assertIn(f"\\fB{flag}\\fR", manual)

    def test_the_manual_is_valid(self):
        manual = self.run_tool("help", "--as", "man").stdout
        subprocess.run(["mandoc", "-T", "lint", "-W", "error"], input=manual.encode(), check=True)

    def test_mistakes_get_a_suggestion(self):
        self.assertIn("did you mean 'flamegraph'", self.refused("flamgraph"))
        self.assertIn("--leaks", self.refused("summary", "--laeks"))
        self.assertRegex(self.run_tool("--version").stdout, r"^tracekit \d+\.\d+\.\d+\n$")

    def test_bash_completes_commands_flags_and_choices(self):
        self.write(self.run_tool("help", "--as", "bash").stdout, "script")
        for line, expected in (
            ("fla", "flamegraph"),
            ("leaks out.bin --fail-on-g", "--fail-on-growth"),
            ("summary --group-by f", "function file"),
            ("transform sp", "speedscope"),
            ("leaks --baseline o", ""),
        ):
            script = f"""
                source ./script; COMP_WORDS=(tracekit {line}); COMP_CWORD={len(line.split())}
                _tracekit tracekit "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
                echo "${{COMPREPLY[*]}}"
            """
            offered = subprocess.check_output(["bash", "-c", script], cwd=self.folder, text=True)
            self.assertEqual(offered.strip(), expected)
