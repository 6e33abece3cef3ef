"""What holds for every format other than memray's, on files recorded by the real profilers."""

import collections
import gzip
import json
import subprocess

from tests.support.case import FIXTURES, Case

ANSWERS = sorted(
    path
    for folder in ("vmprof", "pprof", "heaptrack", "text")
    for path in (FIXTURES / folder).glob("*.expected.json")
)
ONE_OF_EACH = {
    "vmprof": "vmprof/pypy-jit-memory.prof.gz",
    "pprof": "pprof/go-cpu.pb.gz",
    "heaptrack": "heaptrack/store-supp.gz",
    "folded": "text/py-spy.folded.gz",
    "perf-script": "text/perf-dwarf-inline.perf.txt.gz",
}


def bare(name):
    return gzip.decompress((FIXTURES / name).read_bytes())


def spellings(frame):
    name, file = frame["function"], frame["file"]
    return {name, f"{name} ({file})", f"{name} ({file}:{frame['line']})"}


class RecordedFiles(Case):
    def check_metric(self, metric, wanted):
        counted = metric in ("allocations", "temporary")
        chosen = metric.replace("allocations", "allocated")
        total, own = 0, collections.Counter()
        for frames, value, count in self.export("--all-frames", "--metric", chosen):
            total += count if counted else value
            for name in spellings(frames[-1]) if frames else ():
                own[name] += count if counted else value
        figures = [(own[name], value) for name, value in wanted.get("self", {}).items()]
        for ours, theirs in [(total, wanted["total"]), *figures]:
            # heaptrack_print counts a temporary too many if its first allocation is freed last.
            self.assertIn(theirs - ours, (0, 1) if metric == "temporary" else (0,))

    def test_totals_and_own_values_are_those_of_the_formats_own_tools(self):
        self.assertGreater(len(ANSWERS), 20)
        for answer in ANSWERS:
            self.fixture(str(answer).removesuffix(".expected.json"))
            for metric, wanted in json.loads(answer.read_text())["metrics"].items():
                with self.subTest(answer.name, metric=metric):
                    self.check_metric(metric, wanted)

    def test_content_decides_whatever_the_name_or_wrapping(self):
        for name, path in ONE_OF_EACH.items():
            with self.subTest(name):
                wanted = self.stacks(self.write(bare(path), "misleading.json"))
                info = self.json("info", "--json", "misleading.json")
                self.assertEqual(info["processes"][0]["format"], name)
                for tool in "zstd", "lz4":
                    packed = subprocess.check_output([tool, "-c"], input=bare(path))
                    self.assertEqual(self.stacks("-", input=packed), wanted)

    def test_every_text_command_agrees_on_the_total(self):
        for name, path in ONE_OF_EACH.items():
            with self.subTest(name):
                self.fixture(path)
                summary = self.json("summary", "--json")
                total, metric = summary["total"]["value"], summary["metric"]
                self.assertGreater(total, 0)
                self.assertEqual(self.json("tree", "--json")["total"]["value"], total)
                diff = self.json("diff", "--json", "out.bin", "out.bin")["total"]
                self.assertEqual((diff["after"], diff["change"]), (total, 0))
                query = f"SELECT sum(value) FROM totals WHERE metric = '{metric}'"
                answer = self.run_tool("sql", "--csv", query).stdout.split()[-1]
                self.assertEqual(int(answer), total)
                self.assertIn("Top locations by", self.run_tool("stats").stdout)

    def test_parse_prints_a_line_for_each_sample(self):
        wanted = {"vmprof": 117, "perf-script": 38, "heaptrack": 21838}
        wanted["folded"] = bare(ONE_OF_EACH["folded"]).count(b"\n")
        for name, count in wanted.items():
            with self.subTest(name):
                lines = self.run_tool("parse", self.fixture(ONE_OF_EACH[name])).stdout.splitlines()
                self.assertTrue(lines[0].startswith(f"HEADER format={name}"))
                samples = [line for line in lines if line.startswith(("SAMPLE ", "ALLOCATION "))]
                self.assertEqual(len(samples), count)

    def test_a_cut_compressed_file_names_the_cause(self):
        for name, path in ONE_OF_EACH.items():
            with self.subTest(name):
                packed = (FIXTURES / path).read_bytes()
                self.write(packed[: len(packed) * 3 // 4])
                done = self.run_tool("summary", status=2 if name == "pprof" else 3)
                self.assertRegex(done.stderr, "out.bin: .*cut short")

    def test_text_survives_windows_and_editors(self):
        changes = {
            "CRLF and BOM": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
            "blank lines": lambda text: b"\n" + text.replace(b"\n", b"\n\n"),
            "trailing spaces": lambda text: text.replace(b"\n", b" \n"),
            "no last newline": lambda text: text.rstrip(b"\n"),
        }
        for name in "heaptrack", "folded", "perf-script":
            text = bare(ONE_OF_EACH[name])
            wanted = self.stacks("-", input=text)
            for how, change in changes.items():
                with self.subTest(name, how=how):
                    self.assertEqual(self.stacks("-", input=change(text)), wanted)

    def test_near_misses_are_told_what_to_do(self):
        for content, advice in [
            (b"PERFILE2" + bytes(100), "perf script"),
            ("a;b 1\n".encode("utf-16"), "save it as UTF-8"),
            (b"a;b 1\ra;c 2\r", "CR alone"),
            (b"Notes\nThe meeting is at 10\nBring a pen\n", "not a capture"),
        ]:
            with self.subTest(advice):
                self.assertIn(advice, self.refused("info", self.write(content)))
