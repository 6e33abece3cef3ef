"""--markdown: the verdict, the size, and that nothing from a capture becomes markup."""

import re

from tests.cli import test_record_format as trace
from tests.cli.test_record_labels import LABEL
from tests.support.case import ROOT, Case

MOST_CHARACTERS = 65_536
ODD_NAMES = [
    "a|b", "a\\|b", "<img src=x>", "`", "`a``", "`" * 90, "@team", "#12", "GH-12", "o/r#12",
    "[x](y)", "![x](y)", "https://x.example", "www.x.example", "me@x.example", "**b** _i_ ~s~",
    "$x$", ":tada:", "&amp;", "deadbeef", "one\n# two", "</details>", "1. x", "- x", "\\",
    "é" * 900,
]
CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
OWN_MARKUP = re.compile(
    r"^\*\*|\*\*$|^> - \*\*Warning:\*\* |^- |^#### |<br>|^<details><summary>[\w ,]+</summary>$"
    r"|^</details>$|^(\|---|\|--:)+\|$")


def leaking(names, size=50_000, rounds=60, end=trace.EXIT):
    """Each name is a function, its file and a test, which leaks in each round."""
    names = [name.encode() for name in names]
    records = [trace.record(trace.CODE, 3, name, name)
               + trace.record(trace.CODE_NODE, 0, 0, 0, i, 0)
               for i, name in enumerate(names, 1)]
    for turn in range(1, rounds + 1):
        for i, name in enumerate(names, 1):
            records += [trace.record(LABEL, 0, b"test", name),
                        trace.record(trace.ALLOCATE, 32, size + i, i, 0)]
        records.append(trace.record(trace.SNAPSHOT, turn * 10**8, 0))
    if end:
        end = trace.record(trace.END, rounds * 10**8, 0, 0, b"")
    return trace.capture(*records, end)


class Markdown(Case):
    def report(self, *words, status=0):
        text = self.run_tool(*words, "--markdown", status=status).stdout
        self.assertLessEqual(len(text.encode()), MOST_CHARACTERS)
        self.check_markup(text)
        return text

    def check_markup(self, text):
        """Cells are split before code spans are found, as GitHub does it."""
        columns = None
        for line in text.splitlines():
            cells = re.split(r"(?<!\\)\|", line) if line.startswith("|") else None
            if cells and columns:
                self.assertEqual(len(cells), columns, line)
            columns = cells and len(cells)
            if OWN_MARKUP.fullmatch(line):
                continue
            self.assertNotRegex(line, r"^\d+[.)] " if not cells else r"\\\\\|")
            for piece in cells or [line]:
                outside = OWN_MARKUP.sub("", CODE_SPAN.sub("C", piece))
                self.assertRegex(outside, r"^[A-Za-z0-9 .,;:()'%+/→µ✅❌⚠️-]*$")
                self.assertNotRegex(outside, r"GH-|://|www\.|:\w+:|[0-9a-f]{7}")
        lines = text.splitlines()
        self.assertEqual(sum(line.startswith("<details>") for line in lines),
                         lines.count("</details>"))

    def test_names_stay_text(self):
        self.write(leaking(ODD_NAMES[:3], 10_000), "1. @old")
        self.write(leaking(ODD_NAMES), "#1 <b>.bin")
        new, old = "#1 <b>.bin", "1. @old"
        self.report("leaks", old)
        for words, status in (
            (["leaks", new, "--all", "--stacks", "--baseline", old], 0),
            (["peak", new, "-r", 99, "--each", "test", "--fail-on-peak", 1], 1),
            (["summary", new, "-r", 99], 0),
            (["diff", old, new, "-r", 99], 0),
        ):
            text = self.report(*words, status=status)
            for span in (r"`a\|b`", "`<img src=x>`", "``` `a`` ```", "`@team`", r"`one\x0a# two`"):
                self.assertIn(span, text, words)

    def test_a_long_report_is_cut_to_fit_and_counts_what_it_leaves_out(self):
        self.write(leaking([f"function_{i}_{'x' * 150}" for i in range(1500)], rounds=2))
        text = self.report("peak", "--each", "test", "-r", 5000, "--fail-on-peak", 1, status=1)
        self.assertGreater(len(text), MOST_CHARACTERS * 0.9)
        cut = re.findall(r"([\d,]+) (\w+) left out, to fit", text)
        shown = [text.count("FAILED: the peak"), len(re.findall(r"(?m)^\|[^|]+\|[^|]+\| `", text))]
        self.assertEqual([noun for _, noun in cut], ["gates", "rows", "rows"])
        self.assertEqual([int(n.replace(",", "")) + k for (n, _), k in zip(cut, shown)], [1500] * 2)
        self.assertIn("no sample of the RSS", text)

    def test_the_first_line_is_the_verdict(self):
        self.write(leaking(["keep"]))
        self.write(leaking(["keep"], end=b""), "killed.bin")
        self.write(leaking(["other"], 10), "small.bin")
        for words, status, start in (
            (["leaks", "out.bin"], 0, "**1 leak: "),
            (["leaks", "out.bin", "--fail-on-growth", "1k"], 1, "**❌ FAILED. 1 leak: "),
            (["peak", "out.bin", "--fail-on-peak", "4MB"], 0, "**✅ Passed. Peak 3.0 MB"),
            (["peak", "killed.bin", "--fail-on-peak", "4MB"], 3, "**⚠️ Cannot judge. Peak"),
            (["summary", "out.bin"], 0, "**3.0 MB at the peak.**\n"),
            (["diff", "small.bin", "out.bin"], 0, "**+3.0 MB ("),
        ):
            text = self.report(*words, status=status)
            self.assertEqual(text[:len(start)], start)
        self.assertIn("1 leak is new (keep)", text.splitlines()[0])

    def test_doubts_and_warnings_are_in_the_report(self):
        self.write(leaking(["keep"], end=b""))
        text = self.report("leaks", "--fail-on-leaked", "1GB", status=3)
        self.assertIn("cannot judge, as `out.bin` is incomplete; record a run to its end", text)
        self.assertRegex(text, r"\*\*Warning:\*\* `out.bin`.*cut short")

    def test_a_quoted_command_is_one_span(self):
        self.write(leaking(["keep"]))
        self.assertIn("record with `tracekit record`, without `--no-census`, and",
                      self.report("leaks", "--fail-on-lost", 0, status=3))

    def test_a_finding_has_the_lines_that_the_text_has(self):
        self.write((ROOT / "examples/service.bin").read_bytes())
        text, markdown = self.run_tool("leaks").stdout, self.report("leaks")
        places = re.findall(r"(?m)^   ((?:\w+ )+at) +(\S+)  (\S+)$", text)
        self.assertIn("made at", [label for label, _, _ in places])
        self.assertGreater(len(places), 1)
        for label, function, place in places:
            self.assertIn(f"| {label} | `{function}` `{place}`", markdown)

    def test_it_excludes_json(self):
        self.write(leaking(["keep"]))
        self.assertIn("give one", self.refused("summary", "--json", "--markdown"))
