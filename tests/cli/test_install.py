"""What `make install` puts in place, and the help that comes from the tables of commands."""

import json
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
        for path in (
            "include/tracekit.h", "share/man/man1/tracekit.1",
            "share/doc/tracekit/docs/guides/ci.md", "share/doc/tracekit/examples/service.py",
        ):
            self.assertTrue((prefix / path).exists(), path)
        moved = prefix.rename(self.folder / "moved")
        for words in (["record", "--", "ls"], ["flamegraph"]):
            subprocess.run(
                [moved / "bin/tracekit", *words], cwd=self.folder, check=True, capture_output=True
            )
        self.assertTrue((self.folder / "tracekit-flamegraph-out.html").exists())
        examples = (moved / "share/doc/tracekit/examples").glob("*.c")
        subprocess.run(["cc", "-fsyntax-only", f"-I{moved}/include", *examples], check=True)
        moved.rename(prefix)
        self.make("uninstall")
        self.assertEqual([path for path in prefix.rglob("*") if not path.is_dir()], [])


class Requirements(Case):
    def make(self, **env):
        command = ["make", "-s", "-k", "-C", ROOT, f"BUILD={self.folder}/build"]
        env = dict(os.environ, MAKEFLAGS="", **env)
        return subprocess.run(command, env=env, capture_output=True, text=True)

    def test_each_one_that_is_too_old_is_named_before_anything_is_compiled(self):
        for name, version in (("glib-2.0", "2.68.4"), ("sqlite3", "3.9.2"), ("jansson", "2.13")):
            self.write(f"Name: {name}\nDescription:\nVersion: {version}\n", f"old/{name}.pc")
        self.write("#!/bin/sh\necho 0.14.8\n", "old/esbuild").chmod(0o755)
        old = self.folder / "old"
        done = self.make(PKG_CONFIG_PATH=str(old), PATH=f"{old}:{os.environ['PATH']}")
        self.assertEqual(
            re.findall(r"^tracekit: (.*)", done.stderr, re.MULTILINE),
            [
                "esbuild 0.14.8 is too old; 0.14.24 or later is needed",
                "glib-2.0 2.68.4 is too old; 2.70 or later is needed",
                "sqlite3 3.9.2 is too old; 3.35 or later is needed",
            ],
        )
        self.assertEqual((done.returncode, list(self.folder.rglob("*.o"))), (2, []))

    def test_a_missing_library_is_named(self):
        done = self.make(PKG_CONFIG_LIBDIR=str(self.folder), PKG_CONFIG_PATH="")
        self.assertIn("sqlite3 was not found; 3.35 or later is needed", done.stderr)
        self.assertIn("make setup", done.stderr)

    def test_no_tool_of_the_tests_needs_a_newer_node_than_debian_12_has(self):
        packages = json.loads((ROOT / "package-lock.json").read_text())["packages"]
        for name, package in packages.items():
            oldest = re.search(r"\d+", package.get("engines", {}).get("node", ""))
            self.assertLessEqual(int(oldest[0]) if oldest else 0, 18, name)


class Help(Case):
    def commands(self):
        listing = self.run_tool("help").stdout.split("Commands:")[1]
        return re.findall(r"^  (\w+)  ", listing, re.MULTILINE)

    def test_every_command_and_flag_is_in_the_manual_and_completions_and_has_an_example(self):
        bash, zsh = (self.run_tool("help", "--as", shell).stdout for shell in ("bash", "zsh"))
        manual = self.run_tool("help", "--as", "man").stdout.replace("\\-", "-")
        self.assertGreater(len(self.commands()), 14)
        for command in self.commands():
            text = self.run_tool(command, "--help").stdout
            self.assertRegex(text, rf"Examples:\n  .*tracekit {command}")
            self.assertIn(f"\n.SS {command} ", manual)
            in_bash = re.search(rf"(?s)\n    {command}\).*?flags='(.*?)'", bash)[1].split()
            in_zsh = re.search(rf"(?s)\n{command}\).*?;;\n", zsh)[0]
            for flag in re.findall(r"^(?:  -\w, | {6})(--[\w-]+)", text, re.MULTILINE):
                self.assertIn(f"\\fB{flag}\\fR", manual)
                self.assertIn(flag, in_bash)
                self.assertIn(f"{flag}[", in_zsh)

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
            ("peak --each t", "thread test"),
            ("record --sa", "--sample"),
            ("record -- own-pro", "own-program"),
            ("record -- ./app --sa", ""),
            (f"attach --duration 5m {os.getpid()}", str(os.getpid())),
            (f"attach -o {os.getpid()}", ""),
        ):
            script = f"""
                own-program() {{ :; }}
                source ./script; COMP_WORDS=(tracekit {line}); COMP_CWORD={len(line.split())}
                _tracekit tracekit "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
                echo "${{COMPREPLY[*]}}"
            """
            offered = subprocess.check_output(["bash", "-c", script], cwd=self.folder, text=True)
            longer_pids = rf" ?{os.getpid()}\d+ ?"
            self.assertEqual(re.sub(longer_pids, "", offered).strip(), expected, line)
