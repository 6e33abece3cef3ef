"""Each report names a metric in the words of its row."""

import shutil
from pathlib import Path

from tests.support.case import Case

PPROF = Path(__file__).parent.parent / "fixtures" / "pprof"


class Words(Case):
    def reports(self, name, *commands):
        shutil.copy(PPROF / f"{name}.pb.gz", self.folder / "in")
        return "".join(self.run_tool(*command.split(), "in").stdout for command in commands)

    def test_a_cpu_profile_has_times_and_samples(self):
        text = self.reports("go-cpu", "summary", "tree", "stats", "info", "diff in")
        for words in "of CPU time", "SAMPLES", "by time":
            self.assertIn(words, text)
        self.assertNotRegex(text, r"(?i)\b(size|blocks|left(?! out))\b")

    def test_a_go_heap_profile_has_objects_in_use(self):
        text = self.reports("go-heap", "summary", "stats", "leaks --stacks")
        for words in "MB in use", "OBJECTS", "by size", "was in use":
            self.assertIn(words, text)
        self.assertNotRegex(text, r"(?i)\b(samples|blocks)\b")
